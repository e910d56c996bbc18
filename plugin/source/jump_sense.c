// SPDX-License-Identifier: GPL-2.0-only
/* Whether a jump is taken when its condition is true or when it is false. */
#include "cfg/value_path.h"
#include "source/jumps.h"

#include "base/util.h"

/* These keep the work for one jump bounded. */
#define MAX_BLOCKS 6
#define MAX_INSTRUCTIONS 64
#define MAX_EDGES 2048
#define MAX_LOOKBACK 4

/* Values this far from a constant lie outside any range that ends at it, or nearly any. */
#define FAR_AWAY (1 << 28)

enum outcome {
	IF_TRUE = 1 << 0,
	IF_FALSE = 1 << 1,
};

/* The edge of the last mark at the first marked instruction of @block. A macro's marks drift. */
static uint32_t first_marked_edge(const struct gatherer *gatherer, const struct block *block,
				  uint32_t copy)
{
	const struct statement_mark *marks = (const void *)gatherer->body.marks->data;
	size_t count = gatherer->body.marks->len;
	size_t low = PARTITION_POINT(i, count, marks[i].instruction < block->first);
	uint32_t edge = NO_EDGE, last = block->last;

	for (size_t i = low; i < MIN(count, low + MAX_INSTRUCTIONS) && marks[i].instruction <= last;
	     i++) {
		struct place place = gatherer_place(
			gatherer, &marks[i].position,
			body_instruction(&gatherer->body, marks[i].instruction)->instance);

		if (place.copy == copy && place.run->role != ROLE_NONE && !place.run->is_macro) {
			edge = place.run->edge;
			last = marks[i].instruction;
		}
	}
	return edge;
}

/* The edge of the first instruction of @block that cannot have been moved there, or NO_EDGE. */
static uint32_t first_edge_with_code(const struct gatherer *gatherer, const struct block *block,
				     uint32_t copy, const uint32_t *conditions)
{
	const struct function_copy *own = gatherer_copy(gatherer, copy);
	uint32_t movable = NO_EDGE;

	for (uint32_t i = block->first; i <= MIN(block->last, block->first + MAX_INSTRUCTIONS);
	     i++) {
		const struct body_instruction *instruction = body_instruction(&gatherer->body, i);
		const struct token_run *run = gatherer_run_in(gatherer, i, copy);
		enum effect effect = instruction->operation.effect;

		if (conditions[i] != NO_CONDITION && place_of_instruction(gatherer, i).copy == copy)
			return flow_condition(own->function->graph, conditions[i])->operand;
		if (!run || run->role != ROLE_CODE || instruction->decoded.is_padding)
			continue;
		if (effect >= EFFECT_STORE ||
		    (own->style == STYLE_UNOPTIMIZED && effect != EFFECT_JUMP))
			return run->edge;
		if (movable == NO_EDGE && (own->style == STYLE_UNOPTIMIZED ||
					   (own->style == STYLE_LLVM && effect != EFFECT_JUMP)))
			movable = run->edge;
	}
	return movable;
}

/* The edge of the source that control is first known to be on, after going to the block @index. */
static uint32_t edge_reached(const struct gatherer *gatherer, uint32_t index, uint32_t copy,
			     const uint32_t *conditions)
{
	uint32_t edge = NO_EDGE;

	for (int i = 0; i < MAX_BLOCKS && index != NO_INDEX && edge == NO_EDGE; i++) {
		const struct block *block = body_block(&gatherer->body, index);

		if (gatherer_copy(gatherer, copy)->style == STYLE_MARKED)
			edge = first_marked_edge(gatherer, block, copy);
		if (edge == NO_EDGE)
			edge = first_edge_with_code(gatherer, block, copy, conditions);
		if (body_instruction(&gatherer->body, block->last)->decoded.kind ==
		    INSTRUCTION_CONDITIONAL)
			break;
		index = MIN(block->next[WAY_FALL], block->next[WAY_JUMP]);
	}
	return edge;
}

/* Which outcomes of @condition lead on to @edge without going round a loop: enum outcome. */
static uint8_t outcomes_leading_to(const struct flow_graph *graph,
				   const struct flow_condition *condition, uint32_t edge,
				   uint8_t *reached)
{
	uint32_t first = condition->true_edge;
	uint8_t outcomes;

	if (edge == NO_EDGE || edge < first || edge - first > MAX_EDGES)
		return 0;
	for (uint32_t i = first; i <= edge; i++)
		reached[flow_edge(graph, i)->from] = reached[flow_edge(graph, i)->to] = 0;
	reached[flow_edge(graph, condition->true_edge)->to] |= IF_TRUE;
	reached[flow_edge(graph, condition->false_edge)->to] |= IF_FALSE;
	for (uint32_t i = first; i < edge; i++)
		if (flow_edge(graph, i)->from != NODE_OUTSIDE)
			reached[flow_edge(graph, i)->to] |= reached[flow_edge(graph, i)->from];
	outcomes = reached[flow_edge(graph, edge)->from];
	return outcomes == (IF_TRUE | IF_FALSE) ? 0 : outcomes;
}

/* The outcome of @jump that leads where another operand's does, if its jump leads to @block too. */
static uint8_t outcome_shared_with_operand(const struct gatherer *gatherer,
					   const struct paired_jump *jump, uint32_t block,
					   const uint32_t *conditions)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
	const struct flow_condition *own = condition_of_jump(gatherer, jump);
	const struct body *body = &gatherer->body;
	uint32_t if_true = flow_edge(graph, own->true_edge)->to,
		 if_false = flow_edge(graph, own->false_edge)->to;
	uint8_t outcomes = 0;
	int edges = 0;

	FOR_EACH_EDGE_INTO(edge, body, body_block(body, block)) {
		uint32_t last = body_block(body, edge->from)->last;

		if (edges++ == MAX_INSTRUCTIONS)
			break;
		if (conditions[last] >= jump->condition || conditions[last] < own->decision ||
		    place_of_instruction(gatherer, last).copy != jump->copy)
			continue;
		for (int i = 0; i < 2; i++) {
			const struct flow_condition *other =
				flow_condition(graph, conditions[last]);
			uint32_t node =
				condition_is_case(other)
					? NODE_OUTSIDE
					: flow_edge(graph, i ? other->false_edge : other->true_edge)
						  ->to;

			outcomes |=
				(node == if_true ? IF_TRUE : 0) | (node == if_false ? IF_FALSE : 0);
		}
	}
	return outcomes == (IF_TRUE | IF_FALSE) ? 0 : outcomes;
}

/* If a way out of the jump reaches a statement that only one outcome leads to, it is that outcome.
 */
static uint8_t sense_by_destination(const struct gatherer *gatherer, const struct paired_jump *jump,
				    const uint32_t *conditions)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
	const struct block *block = body_block_of(&gatherer->body, jump->instruction);
	g_autofree uint8_t *reached = g_malloc(graph->node_count);
	uint8_t outcomes[WAY_KINDS];

	for (int way = 0; way < WAY_KINDS; way++)
		outcomes[way] = outcomes_leading_to(
			graph, flow_condition(graph, jump->condition),
			edge_reached(gatherer, block->next[way], jump->copy, conditions), reached);
	for (int way = 0; way < WAY_KINDS && !outcomes[WAY_JUMP] && !outcomes[WAY_FALL]; way++)
		if (block->next[way] != NO_INDEX)
			outcomes[way] = outcome_shared_with_operand(gatherer, jump,
								    block->next[way], conditions);
	if (outcomes[WAY_JUMP] == outcomes[WAY_FALL])
		return 0;
	return outcomes[WAY_JUMP] == IF_TRUE || outcomes[WAY_FALL] == IF_FALSE
		       ? SITE_TAKEN_IS_TRUE
		       : SITE_TAKEN_IS_FALSE;
}

bool tests_computed_truth(const struct body *body, const struct paired_jump *jump)
{
	uint32_t first = body_block_of(body, jump->instruction)->first;

	if (jump->setter == NO_INDEX ||
	    !body_instruction(body, jump->setter)->operation.may_test_truth)
		return false;
	for (uint32_t i = jump->setter;
	     i != NO_INDEX && i >= first && i + MAX_LOOKBACK > jump->setter; i--) {
		const struct operation *operation = &body_instruction(body, i)->operation;

		if (operation->inverts_truth || operation->flags == FLAGS_READ)
			return true;
	}
	return false;
}

/* Whether values far below and far above @constant go the same way. */
static bool tests_range(const struct body *body, const struct subject *subject, int64_t constant)
{
	struct value_path below, above;

	body_follow_value(body, subject, (int64_t)((uint64_t)constant - FAR_AWAY), 1, &below);
	body_follow_value(body, subject, (int64_t)((uint64_t)constant + FAR_AWAY), 1, &above);
	return below.length && above.length && below.ways->kind == above.ways->kind;
}

enum constant_match match_constant(const struct body *body, const struct paired_jump *jump,
				   const struct comparison *comparison)
{
	struct subject subjects[MAX_SUBJECTS];
	size_t count = comparison->has_constant
			       ? body_find_subjects(body, jump->instruction, subjects)
			       : 0;
	enum constant_match match = MATCH_UNKNOWN;

	for (size_t i = 0; i < count; i++) {
		unsigned int probes = 0, agreeing = 0;

		for (int64_t step = comparison_may_be_below(comparison) ? -1 : 0; step <= 1;
		     step++) {
			int64_t value = (int64_t)((uint64_t)comparison->constant + step);
			struct value_path path;

			body_follow_value(body, &subjects[i], value, 1, &path);
			if (!path.length)
				return match;
			probes++;
			agreeing += comparison_holds(comparison, value) ==
				    (path.ways->kind == WAY_JUMP);
		}
		match = MATCH_NONE;
		if (agreeing && agreeing < probes)
			continue;
		/* Without an adjustment before it, such a test may just be unsigned. */
		if (i && ordering_is_inequality(comparison->true_if) &&
		    tests_range(body, &subjects[i], comparison->constant))
			return MATCH_RANGE;
		return agreeing ? MATCH_TAKEN_IS_TRUE : MATCH_TAKEN_IS_FALSE;
	}
	return match;
}

/* Whether the instruction @setter tests a register soon after a call. */
static bool follows_call(const struct body *body, uint32_t setter)
{
	const uint32_t first = body_block_of(body, setter)->first;

	for (uint32_t i = setter; i-- > first && i + MAX_LOOKBACK >= setter;)
		if (body_instruction(body, i)->operation.effect == EFFECT_CALL)
			return body_instruction(body, setter)->operation.may_test_truth;
	return false;
}

static uint8_t sense_by_mnemonic(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	static const uint8_t meanings[] = {
		[CODE_EQUAL] = IS_EQUAL,   [CODE_UNEQUAL] = IS_UNEQUAL, [CODE_LESS] = IS_BELOW,
		[CODE_GREATER] = IS_ABOVE, [CODE_PARITY] = 0,
	};
	const struct body *body = &gatherer->body;
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
	const struct flow_condition *condition = flow_condition(graph, jump->condition);
	uint8_t wanted = condition->comparison.true_if;
	const struct body_instruction *instruction = body_instruction(body, jump->instruction),
				      *setter;
	uint8_t taken = meanings[instruction->operation.code];

	if (!wanted || !taken || jump->setter == NO_INDEX || tests_computed_truth(body, jump) ||
	    ordering_is_inequality(wanted) != ordering_is_inequality(taken))
		return 0;
	setter = body_instruction(body, jump->setter);
	/* A comparison inside an inlined callee is not the one that the condition spells. */
	if (setter->instance != instruction->instance ||
	    (ordering_is_inequality(wanted) && setter->operation.flags != FLAGS_SET_BY_CONSTANT))
		return 0;
	/* Nor is a test of the truth that an overloaded operator has returned. */
	if (!condition->comparison.has_constant &&
	    setter->operation.flags == FLAGS_SET_BY_CONSTANT && follows_call(body, jump->setter))
		return 0;
	/* And the last comparison of an inlined callee may have the caller's position. */
	if (!condition->comparison.has_sign && gatherer->subprogram->is_optimized &&
	    flow_edge(graph, condition->operand)->flags & EDGE_HAS_CALL &&
	    !follows_call(body, jump->setter))
		return 0;
	return wanted & taken ? SITE_TAKEN_SEEMS_TRUE : SITE_TAKEN_SEEMS_FALSE;
}

uint8_t find_jump_sense(const struct gatherer *gatherer, const struct paired_jump *jump,
			const uint32_t *conditions)
{
	const struct flow_graph *graph = graph_of_jump(gatherer, jump);
	const struct comparison *comparison = &flow_condition(graph, jump->condition)->comparison;
	uint8_t sense = sense_by_destination(gatherer, jump, conditions);
	enum constant_match match = jump->match;

	/* Unoptimised jumps were paired without their constants. */
	if (!sense && !gatherer->subprogram->is_optimized)
		match = match_constant(&gatherer->body, jump, comparison);
	/* Without a sign, the 0 may be that of an inlined operator or of any mask. */
	if (!sense && match >= MATCH_TAKEN_IS_TRUE && comparison->has_sign)
		return match == MATCH_TAKEN_IS_TRUE ? SITE_TAKEN_IS_TRUE : SITE_TAKEN_IS_FALSE;
	return sense | sense_by_mnemonic(gatherer, jump);
}
