// SPDX-License-Identifier: GPL-2.0-only
/* Which condition a jump tests: by its position, by its constant, and by the jumps around it. */
#include "source/jumps.h"

/* These keep the work for one jump bounded. */
#define MAX_BLOCKS_BETWEEN 4
#define MAX_OPERANDS 32

static bool is_in_condition(const struct token_run *run)
{
	return run && run->role != ROLE_OPERATOR && run->role != ROLE_KEYWORD &&
	       run->after != NO_CONDITION;
}

/*
 * gcc gives a jump the position of the bracket or the operator before its condition. clang gives it
 * that of the operator after it, or of the whole statement, but the comparison has its own.
 */
uint32_t pair_by_position(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct token_run *run = place_of_instruction(gatherer, jump->instruction).run;
	const struct token_run *setter =
		jump->setter == NO_INDEX ? NULL
					 : gatherer_run_in(gatherer, jump->setter, jump->copy);
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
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

bool block_begins_loop(const struct body *body, const struct block *block)
{
	FOR_EACH_EDGE_INTO(edge, body, block)
		if (body_block(body, edge->from)->rank >= block->rank)
			return true;
	return false;
}

/* The one of @jumps that the way @way out of @from leads straight to in this turn, or NULL. */
static struct paired_jump *jump_after(const struct body *body, const struct paired_jump *from,
				      int way, struct paired_jump *jumps, size_t count)
{
	const struct block *block = body_block_of(body, from->instruction);
	uint32_t next = block->next[way];

	for (int i = 0; i < MAX_BLOCKS_BETWEEN && next != NO_INDEX; i++) {
		struct paired_jump key = *from;

		block = body_block(body, next);
		key.instruction = block->last;
		if (block_begins_loop(body, block))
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
	return match_constant(
		&gatherer->body, jump,
		&flow_condition(graph_of_jump(gatherer, jump), condition)->comparison);
}

/* A jump that compares with the constant of just one other operand belongs to that. */
static void pair_by_constant(const struct gatherer *gatherer, struct paired_jump *jump)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
	uint32_t end = MIN(graph->conditions->len, jump->statement + MAX_OPERANDS);
	uint32_t found = NO_CONDITION;

	if (jump->condition != NO_CONDITION &&
	    match_with(gatherer, jump, jump->condition) != MATCH_NONE)
		return;
	for (uint32_t i = jump->statement;
	     i < end && flow_condition(graph, i)->statement == jump->statement; i++) {
		if (!condition_needs_jump(gatherer, flow_condition(graph, i)) ||
		    match_with(gatherer, jump, i) < MATCH_TAKEN_IS_TRUE)
			continue;
		if (found != NO_CONDITION)
			return;
		found = i;
	}
	if (found != NO_CONDITION)
		jump->condition = found;
}

/* How far @match speaks for a pair. The sense makes no difference. */
static int worth_of(enum constant_match match)
{
	return MIN(match, MATCH_TAKEN_IS_TRUE);
}

/* Two jumps in a row with one position are two operands, which were fused and then split again. */
static void pair_in_sequence(const struct gatherer *gatherer, struct paired_jump *first,
			     struct paired_jump *second)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, first);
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
	if (straight > swapped && match_with(gatherer, second, left + 1) != MATCH_NONE) {
		first->condition = left;
		second->condition = left + 1;
	}
}

/* A jump that leads straight to one of the same or an earlier operand does not follow the source.
 */
static void drop_if_backward(const struct gatherer *gatherer, struct paired_jump *first,
			     struct paired_jump *second)
{
	if (first->condition != NO_CONDITION && second->condition <= first->condition &&
	    condition_of_jump(gatherer, second)->decision ==
		    condition_of_jump(gatherer, first)->decision)
		first->condition = second->condition = NO_CONDITION;
}

static void for_each_in_sequence(const struct gatherer *gatherer, struct paired_jump *jumps,
				 size_t count,
				 void (*action)(const struct gatherer *, struct paired_jump *,
						struct paired_jump *))
{
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		for (int way = 0; way < WAY_KINDS; way++) {
			struct paired_jump *next =
				jump_after(&gatherer->body, jump, way, jumps, count);

			if (next)
				action(gatherer, jump, next);
		}
	}
}

/*
 * Outside a loop's test, an operand is first tested before the next one is, however much inlined
 * code lies between. Around temporaries, g++ gives the two each other's positions.
 */
static void drop_if_out_of_order(const struct gatherer *gatherer, struct paired_jump *jumps,
				 size_t count)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jumps);
	const uint32_t first = jumps->statement, length = end_of_statement(graph, first) - first;
	g_autofree uint32_t *ranks = g_new(uint32_t, length);
	g_autofree bool *is_misplaced = g_new0(bool, length);

	memset(ranks, 0xff, length * sizeof(*ranks));
	for (const struct paired_jump *jump = jumps; jump < jumps + count; jump++)
		if (jump->condition - first < length)
			ranks[jump->condition - first] =
				MIN(ranks[jump->condition - first],
				    body_block_of(&gatherer->body, jump->instruction)->rank);
	for (uint32_t i = 1; i < length; i++) {
		const struct flow_condition *own = flow_condition(graph, first + i);

		if (own->decision == own[-1].decision && !own->steers_loop &&
		    ranks[i - 1] != UINT32_MAX && ranks[i] < ranks[i - 1])
			is_misplaced[i - 1] = is_misplaced[i] = true;
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++)
		if (jump->condition - first < length && is_misplaced[jump->condition - first])
			jump->condition = NO_CONDITION;
}

static void pair_optimized(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++)
		pair_by_constant(gatherer, jump);
	for_each_in_sequence(gatherer, jumps, count, pair_in_sequence);
	for_each_in_sequence(gatherer, jumps, count, drop_if_backward);
	drop_if_out_of_order(gatherer, jumps, count);
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		if (jump->condition != NO_CONDITION)
			jump->match = match_with(gatherer, jump, jump->condition);
		if (jump->match == MATCH_RANGE)
			jump->condition = NO_CONDITION;
	}
}

/* Whether the condition @index is in the decision of @own, and has no jump of its own. */
static bool lacks_jump(const struct gatherer *gatherer, const struct paired_jump *own,
		       uint32_t index, const struct jump_pairs *pairs)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, own);

	return flow_condition(graph, index)->decision ==
		       flow_condition(graph, own->condition)->decision &&
	       condition_needs_jump(gatherer, flow_condition(graph, index)) &&
	       !g_hash_table_contains(pairs->tested, jump_pairs_key(own->copy, index));
}

/* Any truth value is compared with 0, and a test of a whole range also has one of its bounds. */
static bool has_own_constant(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct flow_condition *own = condition_of_jump(gatherer, jump);

	for (int i = 0; i < 2; i++)
		if (own->next[i] == jump->condition + 1 ||
		    (jump->condition && own[-1].next[i] == jump->condition))
			return false;
	return jump->match >= MATCH_TAKEN_IS_TRUE && own->comparison.constant;
}

/*
 * An optimiser may fuse the tests of neighbouring conditions into one jump, which then belongs to
 * neither. So a jump is used only if the conditions on both sides of its own have one too, or if it
 * compares with its condition's constant. In unoptimised code a condition's second jump is no copy,
 * but the compiler's own.
 */
static void drop_doubtful(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count,
			  struct jump_pairs *pairs)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jumps);
	uint32_t first = jumps->statement, end = end_of_statement(graph, first);
	g_autofree uint32_t *paired = g_new0(uint32_t, end - first);
	bool is_optimized = gatherer->subprogram->is_optimized, has_hidden_test = false;

	for (uint32_t i = first; i < end; i++)
		has_hidden_test |= flow_condition(graph, i)->has_hidden_test;
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		if (jump->condition < first || jump->condition >= end || has_hidden_test ||
		    condition_is_case(flow_condition(graph, jump->condition)) ||
		    (is_optimized && tests_computed_truth(&gatherer->body, jump)))
			jump->condition = NO_CONDITION;
		else if (!paired[jump->condition - first]++)
			jump_pairs_note_tested(pairs, jump->copy, jump->condition);
	}
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++) {
		uint32_t own = jump->condition;

		if (own == NO_CONDITION || has_own_constant(gatherer, jump))
			continue;
		if ((!is_optimized &&
		     paired[own - first] > 1u + !!flow_condition(graph, own)->literal_arms) ||
		    (own > first && lacks_jump(gatherer, jump, own - 1, pairs)) ||
		    (own + 1 < end && lacks_jump(gatherer, jump, own + 1, pairs)))
			jump->condition = NO_CONDITION;
	}
}

/*
 * A literal arm of a ?: needs no test, so a jump at the position of the whole is likely that of a
 * condition inside it. Which one is known only if there is no other.
 */
static void pair_inside_choice(const struct gatherer *gatherer, struct paired_jump *jump)
{
	const struct flow_condition *own =
		jump->condition == NO_CONDITION ? NULL : condition_of_jump(gatherer, jump);

	if (!own || !own->literal_arms)
		return;
	if (own->literal_arms == 2 && jump->condition && own[-1].operand >= own->operand &&
	    (jump->condition == 1 || own[-2].operand < own->operand))
		jump->condition--;
	else
		jump->condition = NO_CONDITION;
}

void pair_statement(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count,
		    struct jump_pairs *pairs)
{
	for (struct paired_jump *jump = jumps; jump < jumps + count; jump++)
		pair_inside_choice(gatherer, jump);
	if (gatherer->subprogram->is_optimized)
		pair_optimized(gatherer, jumps, count);
	else
		pair_in_order(gatherer, jumps, count);
	drop_doubtful(gatherer, jumps, count, pairs);
	if (!gatherer->subprogram->is_optimized)
		drop_tests_of_values(gatherer, jumps, count);
}
