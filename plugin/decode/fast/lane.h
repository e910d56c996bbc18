/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_LANE_H
#define PTCOV_DECODE_FAST_LANE_H

#include "decode/engine/engine.h"
#include "decode/fast/memo.h"

/* Calls pile up where returns are not compressed; now and then the stack is moved back down. */
#define STACK_SLOTS 384
#define STACK_SLACK 1024
#define STACK_KEPT (RETURN_STACK_DEPTH + 1)
/* What is kept can all be popped, and a call then still forgets an entry that far beneath. */
#define STACK_BOTTOM (2 * STACK_KEPT)

/* Asks the compiler for a conditional move. */
#define UNPREDICTABLE(condition) __builtin_expect_with_probability(condition, 0, 0.5)

/* What changes with every transition. */
struct position {
	uint64_t key;			  /* of the next transition */
	const struct branch_event *event; /* the next */
	const uint8_t *outcomes;
	block_ref_t *top; /* the first free slot of the return stack */
	uint32_t spent;	  /* outcomes */
};

/* Where the fast engine stands in one log. It works on several in turn, to hide cache misses. */
struct lane {
	struct position at;
	struct transition *home; /* of the key; NULL after an impossible deferral */
	int32_t times;		 /* 1, or -1 while taking back what it has counted */

	const struct branch_event
		*pause_at; /* if not NULL, a lane alone hands back control there */

	enum {
		NOT_WAITING,
		WAITING_FOR_INDEX,
		WAITING_FOR_BLOCKS
	} waits; /* for the graph to be fetched, after a miss */

	struct branch_log *log;
	const char *label;
	unsigned int stack_loss;
	struct loss loss;
	/* Transitions in a row that spent nothing, and where. */
	unsigned int stalls;
	uint64_t stalled_at;

	/* NOWHERE lies beneath the valid entries, so a return that has no call misses the memo. */
	block_ref_t stack[STACK_SLOTS + STACK_SLACK];
} __attribute__((aligned(64))); /* so that the hot loop finds its members in one cache line */

static inline void position_go_to(struct position *at, block_ref_t start)
{
	at->key = transition_key(start, at->outcomes, at->spent, at->event);
}

static inline void position_apply_calls(struct position *at, const struct transition *transition)
{
	at->top[transition->forgotten] = NOWHERE;
	/* One more than the calls, which makes it a single store. */
	memcpy(at->top, (const char *)transition + offsetof(struct transition, calls),
	       sizeof(transition->calls) + sizeof(transition->next));
	at->top += transition->depth;
}

/* Where a transition that takes no target leads. Ask before applying its calls. */
static inline block_ref_t position_next(const struct position *at,
					const struct transition *transition)
{
	block_ref_t caller = at->top[-1], next = transition->next;

	return UNPREDICTABLE(transition->depth < 0) ? caller : next;
}

static inline void position_apply(struct position *position, const struct transition *transition)
{
	struct position at = *position;
	uint32_t takes_target = transition->takes_target & TAKES_TARGET;
	block_ref_t target = at.event->location, next = position_next(&at, transition);

	at.spent += transition->spent;
	at.event = (const void *)((const char *)at.event + takes_target);
	position_go_to(&at, UNPREDICTABLE(takes_target) ? target : next);
	position_apply_calls(&at, transition);
	position->key = at.key;
	position->event = at.event;
	position->top = at.top;
	position->spent = at.spent;
}

/* Whether the target that was just taken could have been deferred behind the outcomes left. */
static inline bool position_follows_deferral(const struct position *at)
{
	const struct branch_event *taken = at->event - 1;

	return taken->outcomes - at->spent <= LONGEST_DEFERRAL &&
	       (at->spent >= taken[-1].outcomes || taken->outcomes == taken[-1].outcomes);
}

/* Starts at the beginning of the lane's log, as if after a run. */
void lane_rewind(struct lane *lane, int32_t times);
void lane_empty_stack(struct lane *lane);
void lane_lower_stack(struct lane *lane);

static inline void lane_keep_stack_low(struct lane *lane)
{
	if (G_UNLIKELY(lane->at.top > lane->stack + STACK_SLOTS))
		lane_lower_stack(lane);
}

/*
 * With all outcomes spent, counts the way to the event that ends the run and moves past it.
 * Returns false if the event does not fit the code.
 */
bool lane_finish_run(struct lane *lane, struct graph *graph);

#endif /* PTCOV_DECODE_FAST_LANE_H */
