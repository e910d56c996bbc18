/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_LANE_H
#define PTCOV_DECODE_LANE_H

#include "decode/engine.h"
#include "decode/memo.h"

/* Room for calls that never return by a compressed return, before the stack must be moved down. */
#define STACK_SLOTS 1024
#define STACK_BOTTOM (RETURN_STACK_DEPTH + 1)

/* What changes with every transition. */
struct position {
	uint64_t key;			/* of the next transition */
	const struct flow_event *event; /* the next */
	const uint8_t *outcomes;
	location_t *top; /* the first free slot of the return stack */
	uint32_t spent;	 /* outcomes */
};

/* The fast engine's work on one flow. */
struct lane {
	struct position at;
	struct transition *home; /* of the key; NULL if the last transition needs checking */
	int32_t times;		 /* 1, or -1 while taking back what it has counted */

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

static inline void position_go_to(struct position *at, location_t location)
{
	uint32_t length = MIN(at->event->outcomes - at->spent, KEY_OUTCOMES);
	uint32_t stop_bit = 1u << length;
	uint32_t outcomes = outcomes_from(at->outcomes, at->spent) & (stop_bit - 1);

	at->key = (uint64_t)location << 32 | (at->event->tag | stop_bit | outcomes);
}

static inline void position_apply_calls(struct position *at, const struct transition *transition)
{
	at->top[transition->forgotten] = NOWHERE;
	memcpy(at->top, transition->stack, sizeof(transition->stack));
	at->top += transition->depth;
}

/* Has no branch: which way a transition ends is as hard to predict as the traced program. */
static inline void position_apply(struct position *at, const struct transition *transition)
{
	uint32_t takes_target = transition->takes_target != TAKES_NO_TARGET;
	location_t target = at->event->location;

	position_apply_calls(at, transition);
	at->spent += transition->spent;
	at->event += takes_target;
	position_go_to(at, *at->top ^ ((*at->top ^ target) & -takes_target));
}

/* Whether the target that was just taken could have been deferred behind the outcomes left. */
static inline bool position_follows_deferral(const struct position *at)
{
	const struct flow_event *taken = at->event - 1;

	return taken->outcomes - at->spent <= LONGEST_DEFERRAL &&
	       (at->spent >= taken[-1].outcomes || taken->outcomes == taken[-1].outcomes);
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
