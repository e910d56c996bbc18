// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/lane.h"

#define MOST_FINAL_BLOCKS 64

void lane_empty_stack(struct lane *lane)
{
	lane->at.top = lane->stack + STACK_BOTTOM;
	lane->at.top[-1] = NOWHERE;
}

void lane_rewind(struct lane *lane, int32_t times)
{
	lane->at.event = lane->log->events;
	lane->at.outcomes = lane->log->outcomes;
	lane->times = times;
	lane->pause_at = NULL;
	lane->stack_loss = STACK_INTACT;
	lane->loss = (struct loss){ 0 };
	lane->stalls = 0;
	lane_empty_stack(lane);
}

void lane_lower_stack(struct lane *lane)
{
	memmove(lane->stack + STACK_BOTTOM - STACK_KEPT, lane->at.top - STACK_KEPT,
		STACK_KEPT * sizeof(*lane->stack));
	lane->at.top = lane->stack + STACK_BOTTOM;
}

static void push(struct lane *lane, uint32_t block)
{
	lane->at.top[-RETURN_STACK_DEPTH] = NOWHERE;
	*lane->at.top++ = block;
	lane_keep_stack_low(lane);
}

/* Whether the run ends with the direct branch to @target. */
static bool ends_at_direct_branch(const struct branch_event *end, const struct graph *graph,
				  location_t target)
{
	/* Under erratum SKL014, a branch that leaves a filter does not say where to. */
	if (end->kind == EVENT_SYSTEM)
		return !code_region_is_watched(code_space_region(graph->code, target), target);
	return end->kind == EVENT_EXIT && end->location == target;
}

/* Counts the block whose branch needs a packet and got the end of the run instead. */
static bool count_last_block(const struct lane *lane, struct graph *graph, struct block *block)
{
	const struct branch_event *end = lane->at.event;
	bool taken = false;

	if (end->kind == EVENT_STOP || block->kind == BLOCK_INVALID)
		return false;
	if (block->kind == INSTRUCTION_CONDITIONAL) {
		taken = end->location != graph->locations[block_next(block, false)];
		if (end->location != graph->locations[block_next(block, taken)])
			return false;
	}
	graph_count(graph, block, taken, lane->times);
	return true;
}

static bool walk_to_end(struct lane *lane, struct graph *graph)
{
	const struct branch_event *end = lane->at.event;
	uint32_t index = graph_resolve(graph, lane->at.key >> 32);

	for (int i = 0; index && i < MOST_FINAL_BLOCKS; i++) {
		struct block *block = graph_block(graph, index);

		if (end->kind == EVENT_STOP && graph_block_reaches(graph, index, end->location)) {
			/*
			 * The two blocks end in one branch, so this counts what lies between their
			 * starts.
			 */
			graph_count(graph, block, false, lane->times);
			index = graph_find(graph, end->location);
			graph_count(graph, graph_block(graph, index), false, -lane->times);
			return index;
		}
		if (block->kind != INSTRUCTION_JUMP && block->kind != INSTRUCTION_CALL)
			return count_last_block(lane, graph, block);

		index = block_next(block, true);
		if (!index)
			return false;
		graph_count(graph, block, false, lane->times);
		if (ends_at_direct_branch(end, graph, graph->locations[index]))
			return true;
		if (block->kind == INSTRUCTION_CALL)
			push(lane, block_next(block, false));
	}
	return false;
}

bool lane_finish_run(struct lane *lane, struct graph *graph)
{
	if (lane->at.event->kind != EVENT_CUT && !walk_to_end(lane, graph))
		return false;
	lane->at.event++;
	return true;
}
