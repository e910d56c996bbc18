/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_LANE_H
#define PTCOV_DECODE_LANE_H

#include "decode/engine.h"
#include "decode/memo.h"

/* Room for calls that never return by a compressed return, before the stack must be moved down. */
#define STACK_SLOTS 1024
#define STACK_BOTTOM (RETURN_STACK_DEPTH + 1)

/* The fast engine's place in one flow. */
struct lane {
	uint64_t key; /* of the next transition */
	struct transition *pair;
	const struct flow_event *event; /* the next */
	const uint8_t *outcomes;
	location_t *top; /* the first free slot of @stack */
	uint32_t spent;	 /* outcomes */
	int32_t times;	 /* 1, or -1 while taking back what it has counted */

	struct flow *flow;
	const char *label;
	unsigned int doubt;
	struct loss loss;
	/* Transitions in a row that spent nothing, and where. */
	unsigned int stalls;
	uint64_t stalled_at;

	/* NOWHERE lies beneath the valid entries, so a return that has no call misses the memo. */
	location_t stack[STACK_SLOTS + MOST_PUSHES + 1];
};

static inline void lane_go_to(struct lane *lane, location_t location)
{
	uint32_t length = MIN(lane->event->outcomes - lane->spent, KEY_OUTCOMES);
	uint64_t stop_bit = UINT64_C(1) << length;

	lane->key = (uint64_t)location << 32 |
		    (lane->event->kind == FLOW_TARGET ? KEY_HAS_TARGET : 0) | stop_bit |
		    (outcomes_from(lane->outcomes, lane->spent) & (stop_bit - 1));
}

/* Has no branch: which way a transition ends is as hard to predict as the traced program. */
static inline void lane_apply(struct lane *lane, const struct transition *transition)
{
	uint32_t takes_target = transition->takes_target != TAKES_NO_TARGET;
	location_t target = lane->event->location, *top = lane->top;

	top[transition->peak - RETURN_STACK_DEPTH - 1] = NOWHERE;
	memcpy(top, transition->stack, sizeof(transition->stack));
	top += transition->depth;
	lane->top = top;
	lane->spent += transition->spent;
	lane->event += takes_target;
	lane_go_to(lane, *top ^ ((*top ^ target) & -takes_target));
}

/* Whether the target that was just taken could have been deferred behind the outcomes left. */
static inline bool lane_deferral_is_possible(const struct lane *lane)
{
	const struct flow_event *taken = lane->event - 1;

	return taken->outcomes - lane->spent <= LONGEST_DEFERRAL &&
	       (lane->spent >= taken[-1].outcomes || taken->outcomes == taken[-1].outcomes);
}

/* Starts at the beginning of the lane's flow, as if after a run. */
void lane_rewind(struct lane *lane, int32_t times);
void lane_empty_stack(struct lane *lane);
void lane_lower_stack(struct lane *lane);

/*
 * With all outcomes spent, counts the way to the event that ends the run and moves past it.
 * Returns false if the event does not fit the code.
 */
bool lane_finish_run(struct lane *lane, struct graph *graph, struct ledger *ledger);

#endif /* PTCOV_DECODE_LANE_H */
