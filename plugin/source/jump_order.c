// SPDX-License-Identifier: GPL-2.0-only
/* Unoptimised code has a jump for each condition, in their order, and a few of the compiler's own.
 */
#include "source/jumps.h"

#define LONGEST_FLAG_TEST 6 /* instructions */
#define MOST_BLOCKS_BETWEEN 64

static bool is_gcc(const struct gatherer *gatherer)
{
	return gatherer->subprogram->producer == PRODUCER_GCC;
}

/*
 * clang has no jump for the last operand of a value, and takes the test of a loop for a value. But
 * it jumps on a hint, and on a ?:.
 */
bool condition_needs_jump(const struct gatherer *gatherer, const struct flow_condition *condition)
{
	const bool is_whole = condition->operand_count || condition->literal_arms;

	if (condition->is_constant || condition_is_case(condition))
		return false;
	if (is_gcc(gatherer))
		return !is_whole;
	return !condition->ends_value &&
	       (gatherer->subprogram->is_optimized ? !is_whole : !condition->ends_loop_test);
}

/* gcc may jump on the arm of a ?: that is no literal, and clang on either arm. */
static bool may_have_extra_jump(const struct gatherer *gatherer,
				const struct flow_condition *condition)
{
	if (is_gcc(gatherer))
		return condition->literal_arms == 1;
	return condition->literal_arms && condition_needs_jump(gatherer, condition);
}

/* clang jumps on the value of a loop's test at its keyword, or else at the end of its body. */
static bool tests_loop_value(const struct gatherer *gatherer, const struct paired_jump *jump,
			     const struct flow_condition *condition)
{
	const uint8_t role = place_of_instruction(gatherer, jump->instruction).run->role;

	return !is_gcc(gatherer) && condition->ends_loop_test &&
	       (role == ROLE_KEYWORD || role == ROLE_MACRO_LOOP);
}

/* gcc keeps a part of a decision in a register, or whether a temporary exists, and tests it later.
 */
static bool tests_flag(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct body *body = &gatherer->body;
	const uint32_t first = body_block_of(body, jump->instruction)->first;

	if (!is_gcc(gatherer) || jump->instruction - first >= LONGEST_FLAG_TEST ||
	    !body_is_join(body, first))
		return false;
	for (uint32_t i = first; i < jump->instruction; i++)
		if (body_instruction(body, i)->operation.effect != EFFECT_NONE)
			return false;
	return true;
}

/* After the @last operand, g++ tests which temporaries to destroy, and then the result. */
static bool follows_operands(const struct gatherer *gatherer, const struct paired_jump *jump,
			     const struct paired_jump *last)
{
	const struct body *body = &gatherer->body;

	return is_gcc(gatherer) &&
	       place_of_instruction(gatherer, last->instruction).run->role == ROLE_OPERATOR &&
	       !same_position(&body_instruction(body, jump->instruction)->position,
			      &body_instruction(body, last->instruction)->position);
}

/* Such a test runs after every operand, though it has the position of one. */
static void disown_block(const struct body *body, struct paired_jump *jump)
{
	jump->condition = NO_CONDITION;
	for (uint32_t i = body_block_of(body, jump->instruction)->first; i <= jump->instruction;
	     i++)
		body_instruction(body, i)->is_generated = true;
}

/* Moves the jumps that only test a flag to the end. Returns how many others there are. */
static size_t set_flag_tests_aside(const struct gatherer *gatherer, struct paired_jump *jumps,
				   size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct paired_jump jump = jumps[i];

		if (tests_flag(gatherer, &jump)) {
			disown_block(&gatherer->body, &jumps[i]);
		} else {
			jumps[i] = jumps[kept];
			jumps[kept++] = jump;
		}
	}
	return kept;
}

/* gcc may put the first test of a decision after the statements that it leads to. */
static bool begins_with_first(const struct body *body, const struct paired_jump *jumps,
			      size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (body_block_of(body, jumps[i].instruction)->rank <
		    body_block_of(body, jumps->instruction)->rank)
			return false;
	return true;
}

/* Whether @jump may test the value that a cmov before it has picked, and not what picked it. */
static bool follows_pick(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct body *body = &gatherer->body;

	if (jump->condition == NO_CONDITION || !condition_of_jump(gatherer, jump)->picks_value)
		return false;
	for (uint32_t i = body_block_of(body, jump->instruction)->first; i < jump->instruction; i++)
		if (body_instruction(body, i)->operation.flags == FLAGS_READ && !is_gcc(gatherer))
			return true;
	return false;
}

void pair_in_order(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jumps);
	const uint32_t first = jumps->statement, end = end_of_statement(graph, first);
	const struct paired_jump *last = &jumps[count - 1];
	bool has_extra, has_hint = false, has_choice = false;
	size_t wanted = 0, extra = 0;

	for (uint32_t i = first; i < end; i++) {
		const struct flow_condition *condition = flow_condition(graph, i);

		if (condition->is_in_macro && condition->steers_loop && is_gcc(gatherer) &&
		    end - first > 1 &&
		    place_of_instruction(gatherer, jumps->instruction).run->role == ROLE_MACRO_LOOP)
			return;
		wanted += condition_needs_jump(gatherer, condition) +
			  tests_loop_value(gatherer, last, condition);
		extra += may_have_extra_jump(gatherer, condition);
		has_hint |= condition->operand_count;
		has_choice |= condition->literal_arms;
	}
	if (count > wanted || has_hint || has_choice)
		count = set_flag_tests_aside(gatherer, jumps, count);
	has_extra = wanted + extra == count;
	wanted += has_extra ? extra : 0;
	while (count > wanted && wanted > 1 &&
	       follows_operands(gatherer, &jumps[count - 1], &jumps[wanted - 1]))
		disown_block(&gatherer->body, &jumps[--count]);
	if (wanted != count || !begins_with_first(&gatherer->body, jumps, count)) {
		/* Compilers rewrite a ?: with a literal arm, and its positions with it. */
		for (size_t i = 0; i < count; i++)
			if (has_choice || follows_pick(gatherer, &jumps[i]))
				jumps[i].condition = NO_CONDITION;
		return;
	}
	for (uint32_t i = first; i < end; i++) {
		const struct flow_condition *condition = flow_condition(graph, i);

		if (condition_needs_jump(gatherer, condition) ||
		    tests_loop_value(gatherer, last, condition))
			jumps++->condition = i;
		if (has_extra && may_have_extra_jump(gatherer, condition))
			jumps++->condition = i;
	}
}

/* Whether the way @out out of @from can lead to @goal, without going round a loop. */
static bool leads_to(const struct body *body, const struct block *from, int out,
		     const struct block *goal)
{
	const uint32_t index = from->next[out];
	const uint32_t first = index == NO_INDEX ? UINT32_MAX : body_block(body, index)->rank;
	bool is_reached[MOST_BLOCKS_BETWEEN] = { true };

	if (first <= from->rank || first > goal->rank || goal->rank - first >= MOST_BLOCKS_BETWEEN)
		return false;
	for (uint32_t rank = first; rank < goal->rank; rank++) {
		const struct block *block =
			body_block(body, g_array_index(body->order, uint32_t, rank));

		for (int way = 0; way < WAY_KINDS && is_reached[rank - first]; way++) {
			const uint32_t next = block->next[way] == NO_INDEX
						      ? rank
						      : body_block(body, block->next[way])->rank;

			if (next > rank && next <= goal->rank)
				is_reached[next - first] = true;
		}
	}
	return is_reached[goal->rank - first];
}

/* Whether @earlier is the jump of the operand just before that of @jump, in one decision. */
static bool is_operand_before(const struct gatherer *gatherer, const struct paired_jump *earlier,
			      const struct paired_jump *jump)
{
	const struct flow_condition *own = condition_of_jump(gatherer, jump);
	const struct flow_condition *other = condition_of_jump(gatherer, earlier);

	/* A hint is no part of a decision, but its operands are. */
	return earlier->condition + own->operand_count < jump->condition &&
	       other[-!!other->operand_count].decision == own[-!!own->operand_count].decision;
}

/*
 * One outcome of an operand skips the next. If both lead to the next one's jump, that tests the
 * value of the whole decision, as clang does in a loop or before it destroys temporaries.
 */
void drop_tests_of_values(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count)
{
	const struct body *body = &gatherer->body;

	for (size_t i = count; i--;) {
		const struct block *own = body_block_of(body, jumps[i].instruction), *block;
		struct paired_jump *before = NULL;

		for (size_t k = i; jumps[i].condition != NO_CONDITION && !before && k-- &&
				   i - k < MOST_BLOCKS_BETWEEN;)
			if (jumps[k].condition != NO_CONDITION &&
			    is_operand_before(gatherer, &jumps[k], &jumps[i]))
				before = &jumps[k];
		block = before ? body_block_of(body, before->instruction) : NULL;
		if (!block || !leads_to(body, block, WAY_FALL, own) ||
		    !leads_to(body, block, WAY_JUMP, own))
			continue;
		jumps[i].condition = NO_CONDITION;
		/* With gcc it is rather the earlier jump that is wrong, and hidden in a macro. */
		if (is_gcc(gatherer))
			before->condition = NO_CONDITION;
	}
}
