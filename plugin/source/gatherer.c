// SPDX-License-Identifier: GPL-2.0-only
#include "source/gatherer.h"

struct place gatherer_place(const struct gatherer *gatherer, const struct position *position,
			    uint32_t instance)
{
	struct place place = { NO_INDEX, NULL };
	const struct linked_function *function =
		linked_function_at(gatherer->inputs->functions, position, &place.run);

	if (!function)
		return place;
	if (g_hash_table_size(gatherer->hidden_macros))
		place.run = g_hash_table_lookup(gatherer->hidden_macros, place.run) ?: place.run;
	/* gcc's rows and its ranges of instances do not always agree. The row decides. */
	while (instance != NO_INDEX && gatherer->functions[instance] != function)
		instance = subprogram_instance(gatherer->subprogram, instance)->parent;
	if (instance != NO_INDEX)
		place.copy = copy_of_instance(gatherer, instance);
	else if (gatherer->subprogram->has_statement_marks)
		place.copy = function->summed_copy;
	return place;
}

/* Whether @block only tests, at the position of the plain statement that lies before it in memory.
 */
static bool is_stray_test(const struct gatherer *gatherer, const struct block *block)
{
	const struct body *body = &gatherer->body;
	const struct token_run *run = place_of_instruction(gatherer, block->last).run;

	if (!block->first || !run || run->statement != NO_CONDITION || run->is_macro ||
	    run->after != NO_CONDITION)
		return false;
	for (uint32_t i = block->first; i <= block->last; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);

		if (!same_position(&instruction->position, &instruction[-1].position) ||
		    (i < block->last ? instruction->operation.effect >= EFFECT_STORE
				     : instruction->operation.effect != EFFECT_BRANCH))
			return false;
	}
	return true;
}

/*
 * gcc gives no position to the tests of a search tree that it made of several conditions, so they
 * keep that of whatever lies before them. They belong with the jump that leads to them.
 */
static void place_stray_tests(struct gatherer *gatherer)
{
	const struct body *body = &gatherer->body;

	FOR_EACH(const uint32_t, index, body->order) {
		const struct block *block = body_block(body, *index);
		const struct block_edge *edge = body_edge(body, block->first_edge);

		if (!edge || edge->next != NO_INDEX || !is_stray_test(gatherer, block))
			continue;
		for (uint32_t i = block->first; i <= block->last; i++)
			g_array_index(gatherer->places, struct place, i) =
				place_of_instruction(gatherer, body_block(body, edge->from)->last);
	}
}

void gatherer_find_places(struct gatherer *gatherer)
{
	const struct body_instruction *before = NULL;
	struct place place = { 0 };

	g_array_set_size(gatherer->places, 0);
	FOR_EACH(const struct body_instruction, instruction, gatherer->body.instructions) {
		if (!before || before->instance != instruction->instance ||
		    !same_position(&before->position, &instruction->position))
			place = gatherer_place(gatherer, &instruction->position,
					       instruction->instance);
		g_array_append_val(gatherer->places, place);
		before = instruction;
	}
	if (gatherer->subprogram->is_optimized && gatherer->subprogram->producer == PRODUCER_GCC)
		place_stray_tests(gatherer);
}

const struct token_run *gatherer_run_in(const struct gatherer *gatherer, uint32_t index,
					uint32_t copy)
{
	const struct source_function *function = gatherer_copy(gatherer, copy)->function;
	struct place place = place_of_instruction(gatherer, index);

	if (place.copy == copy)
		return place.run;
	for (uint32_t i = body_instruction(&gatherer->body, index)->instance; i;) {
		const struct instance *instance = subprogram_instance(gatherer->subprogram, i);

		i = instance->parent;
		if (copy_of_instance(gatherer, i) == copy && instance->call.file == function->file)
			return flow_graph_run_at(function->graph, instance->call.line,
						 instance->call.column);
	}
	return NULL;
}

void gatherer_add(struct gatherer *gatherer, struct site site)
{
	site.root = gatherer_copy(gatherer, site.copy)->root;
	site.code = gatherer->code;
	g_array_append_val(gatherer->evidence->sites, site);
}

bool gatherer_is_first_in_block(struct gatherer *gatherer, const struct site *site)
{
	const struct body_instruction *instruction =
		body_instruction(&gatherer->body, site->instruction);
	uint32_t parts[] = { site->copy,
			     site->edge,
			     site->kind,
			     site->group,
			     instruction->block,
			     instruction->instance,
			     site->flags & (SITE_IF_TAKEN | SITE_ONLY_TRUE) };
	uint64_t digest = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		digest = digest_mix(digest, parts[i]);
	return g_hash_table_add(gatherer->seen, GSIZE_TO_POINTER(digest));
}

/* A function may start with a loop of its own; Go's start again when their stack has grown. */
static bool loops_back(const struct gatherer *gatherer, const struct block_edge *edge,
		       const struct block *into, uint32_t instance)
{
	const struct body *body = &gatherer->body;
	const struct block *from = body_block(body, edge->from);

	if (!instance || edge->kind != WAY_JUMP)
		return edge->kind == WAY_JUMP;
	return !gatherer->subprogram->has_statement_marks && from->rank >= into->rank &&
	       instance_is_within(gatherer->subprogram,
				  body_instruction(body, from->last)->instance, instance);
}

void gatherer_list_entries(struct gatherer *gatherer, uint32_t instance, struct site site,
			   void (*add)(struct gatherer *, struct site, const void *),
			   const void *context)
{
	const struct body *body = &gatherer->body;

	if (instance && gatherer->subprogram->is_optimized)
		site.flags |= SITE_IS_LOOSE;
	for (uint32_t i = 0; i < body_entries(body, instance)->count; i++) {
		struct site back = site;
		const struct block *block;

		site.instruction = body_start(body, instance, i);
		add(gatherer, site, context);
		block = body_block_of(body, site.instruction);
		back.flags |= SITE_LOOPS_BACK;
		FOR_EACH_EDGE_INTO(edge, body, block) {
			back.instruction = body_block(body, edge->from)->last;
			if (loops_back(gatherer, edge, block, instance))
				add(gatherer, back, context);
		}
	}
}
