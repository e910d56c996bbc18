/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_LANE_H
#define PTCOV_DECODE_FAST_LANE_H

#include "decode/engine/engine.h"
#include "decode/fast/memo.h"

/* Calls pile up where returns are not compressed; at this height the stack is moved back down. */
#define STACK_CEILING 256
/* Chains read and write this many slots beyond either end of the stack. */
#define STACK_MARGIN 8

/* Asks the compiler for a conditional move. */
#define UNPREDICTABLE(condition) __builtin_expect_with_probability(condition, 0, 0.5)

/* What changes with every transition. */
struct position {
	const struct branch_event *event; /* the next */
	uint32_t spent;			  /* outcomes */
	block_ref_t start;		  /* of the next transition */
	/* The return stack has entries after slot @floor, up to and including slot @top. */
	int32_t top, floor;
};

/* Where the fast engine stands in one log. It works on several in turn, to hide cache misses. */
struct lane {
	struct position at;
	int32_t times; /* 1, or -1 while taking back what it has counted */

	struct branch_log *log;
	const char *label;
	unsigned int stack_loss;
	struct loss loss;

	block_ref_t stack[STACK_CEILING + 2 * STACK_MARGIN];
};

static inline uint16_t lane_key_outcomes(const struct lane *lane)
{
	return key_outcomes(lane->log->outcomes, lane->at.spent, lane->at.event);
}

/* Whether the target that was just taken could have been deferred behind the outcomes left. */
static inline bool position_follows_deferral(const struct position *at)
{
	const struct branch_event *taken = at->event - 1;

	return taken->outcomes - at->spent <= LONGEST_DEFERRAL &&
	       (at->spent >= taken[-1].outcomes || taken->outcomes == taken[-1].outcomes);
}

/*
 * Moves past @transition, which leads to NOWHERE if it returns and the stack is empty. Returns
 * false if it took a target that cannot have been deferred so far.
 */
static inline bool position_apply(struct position *at, block_ref_t *stack,
				  const struct transition *transition)
{
	/* The vector loop leaves the rest of the transition's word above a call. */
	const block_ref_t caller = stack[at->top] % FIRST_LOCATION;

	at->spent += transition->state.spent;
	at->floor = MAX(at->floor, at->top + (int)transition->calls - RETURN_STACK_DEPTH);
	stack[at->top + 1] = transition->call;
	at->top += transition->call != NOWHERE;
	if (transition->takes_target) {
		at->start = at->event++->location;
		if (G_UNLIKELY(transition->is_deferred))
			return position_follows_deferral(at);
		/* The same number, but the CPU need not wait for the transition to know it. */
		at->spent = at->event[-1].outcomes;
	} else {
		const bool pops = transition->returns & (at->top > at->floor);

		at->start = UNPREDICTABLE(transition->returns) ? caller & -pops : transition->next;
		at->top -= pops;
	}
	return true;
}

/* Starts at the beginning of the lane's log, as if after a run. */
void lane_rewind(struct lane *lane, int32_t times);
void lane_empty_stack(struct lane *lane);
void lane_lower_stack(struct lane *lane);

static inline void lane_keep_stack_low(struct lane *lane)
{
	if (G_UNLIKELY(lane->at.top >= STACK_CEILING))
		lane_lower_stack(lane);
}

/* Starts to fetch what lane_finish_run() reads on the way from @start to @end. */
static inline __attribute__((always_inline)) void lane_prefetch_end(const struct lane *lane,
								    const struct graph *graph,
								    block_ref_t start,
								    const struct branch_event *end)
{
	__builtin_prefetch(event_details(lane->log, end));
	__builtin_prefetch(graph_stop(graph, start, end->location));
}

/*
 * With all outcomes spent, counts the way to the event that ends the run and moves past it.
 * Returns false if the event does not fit the code.
 */
bool lane_finish_run(struct lane *lane, struct graph *graph);

#endif /* PTCOV_DECODE_FAST_LANE_H */
