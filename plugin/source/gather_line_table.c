// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rule for code whose source cannot be parsed: in each instance, a line ran as often as the
 * most frequent of its instructions. Optimised code may run an instruction in vain, so one that
 * could have been moved only shows that the line may have run.
 */
#include "source/gatherer.h"

static bool is_counted(const struct gatherer *gatherer, const struct position *position,
		       uint32_t instance)
{
	const struct linked_function *function = gatherer->functions[instance];
	const struct token_run *run;

	if (!position_in_scope(position) ||
	    subprogram_instance(gatherer->subprogram, instance)->declaration.is_implicit)
		return false;
	if (function && function->source->graph)
		return gatherer->code != NO_INDEX &&
		       g_array_index(gatherer->evidence->code, struct machine_code, gatherer->code)
			       .is_unwatched;
	return function || gatherer->subprogram->lacks_instances ||
	       !linked_function_at(gatherer->inputs->functions, position, &run);
}

static void add_line(struct gatherer *gatherer, const struct position *position, struct site site)
{
	struct direct_count line = { *position, NO_INDEX, site };

	line.site.code = gatherer->code;
	if (is_counted(gatherer, position, site.edge))
		g_array_append_val(gatherer->evidence->direct, line);
}

static bool may_have_moved(const struct subprogram *subprogram, const struct operation *operation)
{
	return subprogram->is_optimized &&
	       (operation->effect == EFFECT_JUMP || operation->flags == FLAGS_READ ||
		(operation->effect < EFFECT_STORE && subprogram->producer == PRODUCER_GCC));
}

static struct site site_at(const struct gatherer *gatherer, uint32_t index, bool is_hidden)
{
	const struct body_instruction *instruction = body_instruction(&gatherer->body, index);
	struct address_range code = { instruction->address, instruction->address + 1 };

	is_hidden |= !ranges_watch(gatherer->inputs->watched, code);
	return (struct site){ .edge = instruction->instance,
			      .instruction = index,
			      .kind = is_hidden ? EVIDENCE_HIDDEN : EVIDENCE_COMPUTATION };
}

/* Of several marks where paths join, an early one may end the arm that falls through. */
static bool may_precede_label(const struct body *body, const struct statement_mark *mark)
{
	const struct statement_mark *marks = (const void *)body->marks->data;

	return mark + 1 < marks + body->marks->len && mark[1].instruction == mark->instruction &&
	       body_is_join(body, mark->instruction);
}

void gather_line_table(struct gatherer *gatherer, bool is_hidden)
{
	const struct subprogram *subprogram = gatherer->subprogram;
	const struct body *body = &gatherer->body;

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct site site = site_at(gatherer, i, is_hidden);

		site.flags =
			may_have_moved(subprogram, &instruction->operation) ? SITE_IS_LOOSE : 0;
		site.copy = instruction->instance;
		site.group = group_of(&(struct position){ .line = instruction->position.line },
				      2 * site.flags + site.kind);
		if (!instruction->is_generated && !instruction->decoded.is_padding &&
		    gatherer_is_first_in_block(gatherer, &site))
			add_line(gatherer, &instruction->position, site);
		/* In assembly a jump is a condition of the source, which is true if it is taken. */
		if (subprogram->producer == PRODUCER_ASSEMBLER &&
		    instruction->decoded.kind == INSTRUCTION_CONDITIONAL &&
		    site.kind != EVIDENCE_HIDDEN) {
			site.kind = EVIDENCE_JUMP;
			add_line(gatherer, &instruction->position, site);
		}
	}
	FOR_EACH(const struct statement_mark, mark, body->marks) {
		struct site site = site_at(gatherer, mark->instruction, is_hidden);

		site.flags = may_precede_label(body, mark) ? SITE_IS_LOOSE : 0;
		if (!body_instruction(body, mark->instruction)->is_generated)
			add_line(gatherer, &mark->position, site);
	}
	for (uint32_t i = 1; i < subprogram->instances->len; i++) {
		struct site site;

		if (!body_entries(body, i)->count)
			continue;
		site = site_at(gatherer, body_start(body, i, 0), is_hidden);
		site.edge = subprogram_instance(subprogram, i)->parent;
		if (!body_block_of(body, site.instruction)->is_cleanup)
			add_line(gatherer, &subprogram_instance(subprogram, i)->call, site);
	}
}
