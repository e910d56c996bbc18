// SPDX-License-Identifier: GPL-2.0-only
/* Pairs the machine's conditional jumps with the source's conditions. */
#include "source/jump_sense.h"

#define MAX_LOOKBACK 16

static const struct flow_graph *graph_of(const struct gatherer *gatherer,
					 const struct paired_jump *jump)
{
	return gatherer_copy(gatherer, jump->copy)->function->graph;
}

static uint32_t find_setter(const struct body *body, uint32_t jump)
{
	for (uint32_t i = jump; i-- && i + MAX_LOOKBACK >= jump;) {
		const struct body_instruction *instruction = body_instruction(body, i);

		if (instruction->operation.flags == FLAGS_SET ||
		    instruction->operation.flags == FLAGS_SET_BY_CONSTANT)
			return i;
		if (instruction->operation.effect == EFFECT_JUMP)
			break;
	}
	return NO_INDEX;
}

static bool is_in_condition(const struct token_run *run)
{
	return run && run->role != ROLE_OPERATOR && run->role != ROLE_KEYWORD &&
	       run->after != NO_CONDITION;
}

/*
 * gcc gives a jump the position of the bracket or the operator before its condition. clang gives it
 * that of the operator after it, or of the whole statement, but the comparison has its own.
 */
static uint32_t pair_by_position(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct token_run *run = place_of_instruction(gatherer, jump->instruction).run;
	const struct token_run *setter =
		jump->setter == NO_INDEX ? NULL
					 : gatherer_run_in(gatherer, jump->setter, jump->copy);
	const struct flow_graph *graph = graph_of(gatherer, jump);
	uint32_t own = run->after;

	if (gatherer->subprogram->producer == PRODUCER_GCC)
		return own;
	own = run->before;
	if (own == NO_CONDITION)
		return own;
	if (is_in_condition(setter) && flow_condition(graph, setter->after)->statement ==
					       flow_condition(graph, own)->statement)
		return setter->after;
	/* The start of a decision stands for its last operand. */
	if (is_in_condition(run) && own + 1 < graph->conditions->len &&
	    flow_condition(graph, own + 1)->decision == flow_condition(graph, own)->decision)
		return NO_CONDITION;
	return own;
}

static int compare_jumps(const void *left, const void *right)
{
	const struct paired_jump *a = left, *b = right;

	return COMPARE(a->copy, b->copy) ?: COMPARE(a->statement, b->statement) ?: COMPARE(a->instruction, b->instruction);
}

static GArray *find_jumps(const struct gatherer *gatherer)
{
	GArray *jumps = g_array_new(FALSE, FALSE, sizeof(struct paired_jump));

	FOR_EACH(const struct block, block, gatherer->body.blocks) {
		const struct body_instruction *last =
			body_instruction(&gatherer->body, block->last);
		struct place place = place_of_instruction(gatherer, block->last);
		struct paired_jump jump = { .copy = place.copy, .instruction = block->last };

		if (last->decoded.kind != INSTRUCTION_CONDITIONAL || last->is_generated ||
		    last->operation.code == CODE_PARITY || place.copy == NO_INDEX ||
		    place.run->statement == NO_CONDITION)
			continue;
		jump.statement = place.run->statement;
		jump.setter = find_setter(&gatherer->body, block->last);
		jump.condition = pair_by_position(gatherer, &jump);
		g_array_append_val(jumps, jump);
	}
	g_array_sort(jumps, compare_jumps);
	return jumps;
}

static bool needs_jump(const struct gatherer *gatherer, const struct flow_condition *condition)
{
	return !condition->is_constant && condition->false_edge != NO_EDGE &&
	       !(condition->ends_value && gatherer->subprogram->producer != PRODUCER_GCC);
}

/* The end of the conditions of the statement that begins with the condition @first. */
static uint32_t end_of_statement(const struct flow_graph *graph, uint32_t first)
{
	uint32_t end = first;

	while (end < graph->conditions->len && flow_condition(graph, end)->statement == first)
		end++;
	return end;
}

/* Unoptimised code has a jump for each condition, in their order, unless it has some of its own. */
static void pair_in_order(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	const struct flow_graph *graph = graph_of(gatherer, jumps);
	uint32_t end = end_of_statement(graph, jumps->statement);
	size_t wanted = 0;

	for (uint32_t i = jumps->statement; i < end; i++) {
		if (flow_condition(graph, i)->is_in_macro &&
		    flow_condition(graph, i)->steers_loop &&
		    place_of_instruction(gatherer, jumps->instruction).run->role ==
			    ROLE_MACRO_LOOP &&
		    gatherer->subprogram->producer == PRODUCER_GCC && end - jumps->statement > 1)
			return;
		wanted += needs_jump(gatherer, flow_condition(graph, i));
	}
	for (uint32_t i = jumps->statement; i < end && wanted == count; i++)
		if (needs_jump(gatherer, flow_condition(graph, i)))
			jumps++->condition = i;
}

/* Whether the condition @index is in the decision of @own, and has no jump of its own. */
static bool lacks_jump(const struct gatherer *gatherer, const struct paired_jump *own,
		       uint32_t index, const uint32_t *paired)
{
	const struct flow_graph *graph = graph_of(gatherer, own);

	return flow_condition(graph, index)->decision ==
		       flow_condition(graph, own->condition)->decision &&
	       needs_jump(gatherer, flow_condition(graph, index)) &&
	       !paired[index - own->statement];
}

/*
 * An optimiser may fuse the tests of neighbouring conditions into one jump, which then belongs to
 * neither. So a jump is used only if the conditions on both sides of its own have one too. In
 * unoptimised code a condition's second jump is no copy, but the compiler's own.
 */
static void drop_doubtful(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	const struct flow_graph *graph = graph_of(gatherer, jumps);
	uint32_t first = jumps->statement, end = end_of_statement(graph, first);
	g_autofree uint32_t *paired = g_new0(uint32_t, end - first);
	bool is_optimized = gatherer->subprogram->is_optimized;

	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		if (jump->condition < first || jump->condition >= end ||
		    flow_condition(graph, jump->condition)->false_edge == NO_EDGE ||
		    (is_optimized && tests_computed_truth(&gatherer->body, jump)))
			jump->condition = NO_CONDITION;
		else
			paired[jump->condition - first]++;
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		uint32_t own = jump->condition;

		if (own != NO_CONDITION &&
		    ((!is_optimized && paired[own - first] > 1) ||
		     (own > first && lacks_jump(gatherer, jump, own - 1, paired)) ||
		     (own + 1 < end && lacks_jump(gatherer, jump, own + 1, paired))))
			jump->condition = NO_CONDITION;
	}
}

void gather_jumps(struct gatherer *gatherer)
{
	g_autofree uint32_t *conditions = g_new(uint32_t, gatherer->body.instructions->len + 1);
	g_autoptr(GArray) array = find_jumps(gatherer);
	struct paired_jump *jumps = (struct paired_jump *)array->data;

	memset(conditions, 0xff, gatherer->body.instructions->len * sizeof(uint32_t));
	for (size_t first = 0, end = 0; first < array->len; first = end) {
		while (end < array->len && jumps[end].copy == jumps[first].copy &&
		       jumps[end].statement == jumps[first].statement)
			end++;
		if (!gatherer->subprogram->is_optimized)
			pair_in_order(gatherer, jumps + first, end - first);
		drop_doubtful(gatherer, jumps + first, end - first);
	}
	FOR_EACH(const struct paired_jump, jump, array)
		conditions[jump->instruction] = jump->condition;
	FOR_EACH(const struct paired_jump, jump, array)
		if (jump->condition != NO_CONDITION)
			gatherer_add(gatherer,
				     (struct site){ .copy = jump->copy,
						    .edge = jump->condition,
						    .instruction = jump->instruction,
						    .kind = EVIDENCE_JUMP,
						    .flags = find_jump_sense(gatherer, jump,
									     conditions) });
}
