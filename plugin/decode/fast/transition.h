/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_TRANSITION_H
#define PTCOV_DECODE_FAST_TRANSITION_H

#include "decode/engine/branch_log.h"
#include "decode/fast/graph.h"

/* The most outcomes in a key. More make each hit go further, and hits rarer. */
#define KEY_OUTCOMES 10

/* Set in a key's outcomes if the next event is not the target of an indirect branch. */
#define KEY_NO_TARGET 0x8000
#define KEY_END_OF_RUN (KEY_NO_TARGET | 1)

/* The next outcomes below a stop bit, as in a TNT packet, with @spent gone and @next to come. */
static inline uint16_t key_outcomes(const uint8_t *outcomes, uint32_t spent,
				    const struct branch_event *next)
{
	uint32_t stop = 1u << MIN(next->outcomes - spent, KEY_OUTCOMES);
	uint32_t bits = (uint32_t)outcomes_from(outcomes, spent) & (stop - 1);

	return (next->has_details ? KEY_NO_TARGET : 0) | stop | bits;
}

struct transition_state {
	uint16_t spent : 4;	  /* outcomes */
	uint16_t hits : 11;	  /* in the memo, which the graph has still to count */
	uint16_t is_unlisted : 1; /* the memo has to list it before it takes a hit */
};

/*
 * What happens from the start of a block, given the next outcomes. It ends when they are spent, at
 * an indirect branch, at a return whose call came earlier, or before a call within a call. So it
 * holds for any return stack. The vector loop of lanes.c depends on this layout.
 */
struct transition {
	/* The key. */
	block_ref_t start;
	uint16_t outcomes;

	struct transition_state state;

	/* The block that follows or, if it takes a target or returns, the block that does so. */
	block_ref_t next : BLOCK_REF_BITS;
	uint32_t : 1;
	uint32_t is_deferred : 1; /* it takes a target with outcomes left over */
	uint32_t calls : 1; /* even if that call returns, it may push the oldest off the stack */
	uint32_t returns : 1;
	uint32_t takes_target : 1;

	block_ref_t call : BLOCK_REF_BITS; /* where the call that it leaves open returns to */
	uint32_t blocks : 5;
};

/* Follows the graph as the key says. Returns false if the outcomes do not fit the code. */
bool transition_find(struct graph *graph, block_ref_t start, uint16_t outcomes,
		     struct transition *transition);

#define TALLY_SIZE 64

/*
 * Transitions that are still to be counted in the graph. Each step of a walk waits for the one
 * before, and mostly for a cache miss, so many are collected and then walked side by side.
 */
struct tally {
	struct graph *graph;
	unsigned int count;
	struct tallied {
		block_ref_t ref, call;
		int32_t times;
		uint16_t outcomes, blocks; /* that are left */
	} walks[TALLY_SIZE];
};

/* Counts all that is in @tally in its graph. */
void tally_settle(struct tally *tally);

static inline void tally_add(struct tally *tally, const struct transition *transition,
			     int32_t times)
{
	tally->walks[tally->count] = (struct tallied){
		.ref = transition->start,
		.times = times,
		.outcomes = transition->outcomes,
		.blocks = transition->blocks,
	};
	tally->count += times != 0;
	if (tally->count == TALLY_SIZE)
		tally_settle(tally);
}

#endif /* PTCOV_DECODE_FAST_TRANSITION_H */
