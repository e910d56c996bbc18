// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/lane.h"

#define MOST_FINAL_BLOCKS 64

void lane_empty_stack(struct lane *lane)
{
	lane->at.top = lane->at.floor = STACK_MARGIN;
}

void lane_rewind(struct lane *lane, int32_t times)
{
	lane->at.event = lane->log->events;
	lane->times = times;
	lane->stack_loss = STACK_INTACT;
	lane->loss = (struct loss){ 0 };
	lane_empty_stack(lane);
}

void lane_lower_stack(struct lane *lane)
{
	struct position *at = &lane->at;

	memmove(lane->stack + STACK_MARGIN + 1, lane->stack + at->floor + 1,
		(at->top - at->floor) * sizeof(*lane->stack));
	at->top += STACK_MARGIN - at->floor;
	at->floor = STACK_MARGIN;
}

static void push(struct lane *lane, block_ref_t call)
{
	const struct transition transition = { .call = call, .calls = true };

	lane_keep_stack_low(lane);
	position_apply(&lane->at, lane->stack, &transition);
}

static enum event_kind next_kind(const struct lane *lane)
{
	return event_kind(lane->log, lane->at.event);
}

/* Whether the run ends with the direct branch to @target. */
static bool ends_at_direct_branch(const struct lane *lane, const struct graph *graph,
				  location_t target)
{
	/* Under erratum SKL014, a branch that leaves a filter does not say where to. */
	if (next_kind(lane) == EVENT_SYSTEM)
		return !code_region_is_watched(code_space_region(graph->code, target), target);
	return next_kind(lane) == EVENT_EXIT && lane->at.event->location == target;
}

/* Counts the block whose branch needs a packet and got the end of the run instead. */
static bool count_last_block(const struct lane *lane, struct graph *graph, block_ref_t ref)
{
	const struct branch_event *end = lane->at.event;
	bool taken = false;

	if (next_kind(lane) == EVENT_STOP || block_kind(ref) == BLOCK_INVALID)
		return false;
	if (block_kind(ref) == INSTRUCTION_CONDITIONAL) {
		const block_ref_t *next = graph_block(graph, ref)->next;

		taken = end->location != graph_location(graph, next[false]);
		if (end->location != graph_location(graph, next[taken]))
			return false;
	}
	graph_count(graph, ref, taken, lane->times);
	return true;
}

static bool walk_to_end(struct lane *lane, struct graph *graph)
{
	const struct branch_event *end = lane->at.event;
	block_ref_t ref = graph_resolve(graph, lane->at.start);

	for (int i = 0; ref && i < MOST_FINAL_BLOCKS; i++) {
		const block_ref_t rest = next_kind(lane) == EVENT_STOP
						 ? graph_rest(graph, ref, end->location)
						 : NOWHERE;
		block_ref_t target, call;

		if (rest) {
			/* Both end in one branch, so this counts what lies between their starts. */
			graph_count(graph, ref, false, lane->times);
			graph_count(graph, rest, false, -lane->times);
			return true;
		}
		if (block_kind(ref) != INSTRUCTION_JUMP && block_kind(ref) != INSTRUCTION_CALL)
			return count_last_block(lane, graph, ref);

		target = graph_next(graph, ref, true);
		if (!target)
			return false;
		graph_count(graph, ref, false, lane->times);
		if (ends_at_direct_branch(lane, graph, graph_location(graph, target)))
			return true;
		if (block_kind(ref) == INSTRUCTION_CALL) {
			call = graph_next(graph, ref, false);
			if (!call)
				return false;
			push(lane, call);
		}
		ref = target;
	}
	return false;
}

bool lane_finish_run(struct lane *lane, struct graph *graph)
{
	if (next_kind(lane) != EVENT_CUT && !walk_to_end(lane, graph))
		return false;
	lane->at.event++;
	return true;
}
