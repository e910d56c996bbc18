// SPDX-License-Identifier: GPL-2.0-only
/* Pairs the machine's conditional jumps with the source's conditions. */
#include "source/dispatch.h"

#define MAX_LOOKBACK 16
#define MAX_BLOCKS_BETWEEN 4
#define MAX_OPERANDS 32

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

/* Lists the jumps that are in no dispatch, and gathers those that are. */
static GArray *find_jumps(struct gatherer *gatherer, struct jump_pairs *pairs)
{
	GArray *jumps = g_array_new(FALSE, FALSE, sizeof(struct paired_jump));

	FOR_EACH(const uint32_t, index, gatherer->body.order) {
		const struct block *block = body_block(&gatherer->body, *index);
		const struct body_instruction *last =
			body_instruction(&gatherer->body, block->last);
		struct place place = place_of_instruction(gatherer, block->last);
		struct paired_jump jump = { .copy = place.copy, .instruction = block->last };

		if ((last->decoded.kind != INSTRUCTION_CONDITIONAL && !block->case_count) ||
		    last->is_generated || last->operation.code == CODE_PARITY ||
		    place.copy == NO_INDEX || pairs->in_dispatch[block->last])
			continue;
		jump.statement = place.run->statement;
		jump.setter = find_setter(&gatherer->body, block->last);
		jump.condition = pair_by_position(gatherer, &jump);
		if (jump.condition != NO_CONDITION)
			gather_dispatch(gatherer, &jump, pairs);
		if (!pairs->in_dispatch[block->last] && !block->case_count &&
		    jump.statement != NO_CONDITION)
			g_array_append_val(jumps, jump);
	}
	g_array_sort(jumps, compare_jumps);
	return jumps;
}

/* Unoptimising clang has no jump for the last operand of a value, but one for a hint around it. */
static bool needs_jump(const struct gatherer *gatherer, const struct flow_condition *condition)
{
	bool is_gcc = gatherer->subprogram->producer == PRODUCER_GCC;

	if (condition->operand_count)
		return !is_gcc && !gatherer->subprogram->is_optimized;
	return !condition->is_constant && !condition_is_case(condition) &&
	       !(condition->ends_value && !is_gcc);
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
	/* After the last operand, g++ tests which temporaries to destroy, and then the result. */
	while (gatherer->subprogram->producer == PRODUCER_GCC && count > wanted && wanted > 1 &&
	       !same_position(
		       &body_instruction(&gatherer->body, jumps[count - 1].instruction)->position,
		       &body_instruction(&gatherer->body, jumps[wanted - 1].instruction)
				->position) &&
	       place_of_instruction(gatherer, jumps[wanted - 1].instruction).run->role ==
		       ROLE_OPERATOR)
		jumps[--count].condition = NO_CONDITION;
	for (uint32_t i = jumps->statement; i < end && wanted == count; i++)
		if (needs_jump(gatherer, flow_condition(graph, i)))
			jumps++->condition = i;
}

static const struct flow_condition *condition_of(const struct gatherer *gatherer,
						 const struct paired_jump *jump)
{
	return flow_condition(graph_of(gatherer, jump), jump->condition);
}

/* The one of @jumps that the way @way out of @from leads straight to, or NULL. */
static struct paired_jump *jump_after(const struct body *body, const struct paired_jump *from,
				      int way, struct paired_jump *jumps, size_t count)
{
	const struct block *block = body_block_of(body, from->instruction);
	uint32_t rank = block->rank, next = block->next[way];

	for (int i = 0; i < MAX_BLOCKS_BETWEEN && next != NO_INDEX; i++) {
		struct paired_jump key = *from;

		block = body_block(body, next);
		key.instruction = block->last;
		if (block->rank <= rank)
			break;
		if (body_instruction(body, block->last)->operation.effect == EFFECT_BRANCH)
			return bsearch(&key, jumps, count, sizeof(key), compare_jumps);
		next = MIN(block->next[WAY_FALL], block->next[WAY_JUMP]);
	}
	return NULL;
}

static enum constant_match match_with(const struct gatherer *gatherer,
				      const struct paired_jump *jump, uint32_t condition)
{
	return match_constant(&gatherer->body, jump,
			      &flow_condition(graph_of(gatherer, jump), condition)->comparison);
}

/* A jump that compares with the constant of just one other operand belongs to that. */
static void pair_by_constant(const struct gatherer *gatherer, struct paired_jump *jump)
{
	const struct flow_graph *graph = graph_of(gatherer, jump);
	uint32_t end = MIN(end_of_statement(graph, jump->statement),
			   jump->statement + MAX_OPERANDS),
		 found = NO_CONDITION;

	if (jump->condition != NO_CONDITION &&
	    match_with(gatherer, jump, jump->condition) != MATCH_NONE)
		return;
	for (uint32_t i = jump->statement; i < end; i++) {
		if (!needs_jump(gatherer, flow_condition(graph, i)) ||
		    match_with(gatherer, jump, i) < MATCH_TAKEN_IS_TRUE)
			continue;
		if (found != NO_CONDITION)
			return;
		found = i;
	}
	if (found != NO_CONDITION)
		jump->condition = found;
}

static int worth_of(enum constant_match match)
{
	return MIN(match, MATCH_TAKEN_IS_TRUE);
}

/* Two jumps in a row with one position are two operands, which were fused and then split again. */
static void pair_in_sequence(const struct gatherer *gatherer, struct paired_jump *first,
			     struct paired_jump *second)
{
	const struct flow_graph *graph = graph_of(gatherer, first);
	uint32_t left = first->condition - (gatherer->subprogram->producer == PRODUCER_GCC);
	int straight, swapped;

	if (first->condition == NO_CONDITION || second->condition != first->condition ||
	    left + 1 >= graph->conditions->len || left == NO_CONDITION ||
	    flow_condition(graph, left)->decision != flow_condition(graph, left + 1)->decision)
		return;
	straight = worth_of(match_with(gatherer, first, left)) +
		   worth_of(match_with(gatherer, second, left + 1));
	swapped = worth_of(match_with(gatherer, first, left + 1)) +
		  worth_of(match_with(gatherer, second, left));
	if (straight > swapped) {
		first->condition = left;
		second->condition = left + 1;
	}
}

static void pair_optimized(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++)
		pair_by_constant(gatherer, jump);
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		for (int way = 0; way < WAY_KINDS; way++) {
			struct paired_jump *next =
				jump_after(&gatherer->body, jump, way, jumps, count);

			if (next)
				pair_in_sequence(gatherer, jump, next);
		}
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		for (int way = 0; way < WAY_KINDS; way++) {
			struct paired_jump *next =
				jump_after(&gatherer->body, jump, way, jumps, count);

			if (next && jump->condition != NO_CONDITION &&
			    next->condition < jump->condition &&
			    !condition_of(gatherer, jump)->steers_loop &&
			    condition_of(gatherer, next)->decision ==
				    condition_of(gatherer, jump)->decision)
				next->condition = jump->condition = NO_CONDITION;
		}
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		if (jump->condition == NO_CONDITION)
			continue;
		jump->match = match_with(gatherer, jump, jump->condition);
	}
}

/* Whether the condition @index is in the decision of @own, and has no jump of its own. */
static bool lacks_jump(const struct gatherer *gatherer, const struct paired_jump *own,
		       uint32_t index, const struct jump_pairs *pairs)
{
	const struct flow_graph *graph = graph_of(gatherer, own);

	return flow_condition(graph, index)->decision ==
		       flow_condition(graph, own->condition)->decision &&
	       needs_jump(gatherer, flow_condition(graph, index)) &&
	       !g_hash_table_contains(pairs->tested, jump_pairs_key(own->copy, index));
}

/*
 * An optimiser may fuse the tests of neighbouring conditions into one jump, which then belongs to
 * neither. So a jump is used only if the conditions on both sides of its own have one too. In
 * unoptimised code a condition's second jump is no copy, but the compiler's own.
 */
static void drop_doubtful(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count,
			  struct jump_pairs *pairs)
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
		else if (!paired[jump->condition - first]++)
			jump_pairs_note_tested(pairs, jump->copy, jump->condition);
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		uint32_t own = jump->condition;

		if (own != NO_CONDITION &&
		    !(jump->match >= MATCH_TAKEN_IS_TRUE &&
		      condition_of(gatherer, jump)->comparison.constant) &&
		    ((!is_optimized && paired[own - first] > 1) ||
		     (own > first && lacks_jump(gatherer, jump, own - 1, pairs)) ||
		     (own + 1 < end && lacks_jump(gatherer, jump, own + 1, pairs))))
			jump->condition = NO_CONDITION;
	}
}

void gather_jumps(struct gatherer *gatherer)
{
	g_autofree uint32_t *conditions = g_new(uint32_t, gatherer->body.instructions->len + 1);
	g_autofree bool *in_dispatch = g_new0(bool, gatherer->body.instructions->len);
	g_autoptr(GHashTable) tested = g_hash_table_new(NULL, NULL);
	struct jump_pairs pairs = { conditions, in_dispatch, tested };
	g_autoptr(GArray) array = NULL;
	struct paired_jump *jumps;

	memset(conditions, 0xff, gatherer->body.instructions->len * sizeof(uint32_t));
	array = find_jumps(gatherer, &pairs);
	jumps = (struct paired_jump *)array->data;
	for (size_t first = 0, end = 0; first < array->len; first = end) {
		while (end < array->len && jumps[end].copy == jumps[first].copy &&
		       jumps[end].statement == jumps[first].statement)
			end++;
		if (!gatherer->subprogram->is_optimized)
			pair_in_order(gatherer, jumps + first, end - first);
		else
			pair_optimized(gatherer, jumps + first, end - first);
		drop_doubtful(gatherer, jumps + first, end - first, &pairs);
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
