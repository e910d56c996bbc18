/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_MEMO_H
#define PTCOV_DECODE_FAST_MEMO_H

#include "decode/fast/transition.h"

/* A transition with this many hits passes them on to the graph. */
#define MOST_HITS 0x400

#define SLOTS_IN_A_LINE 4

/* A cache of transitions. It grows up to a limit, and then evicts. */
struct memo {
	struct transition *slots;
	unsigned int hash_shift;
	size_t slot_count, stored;
	uint64_t hits; /* that have been counted in the graph */
	uint64_t misses;
	struct graph *graph;
	/* If not NULL, the slots with hits, so that a flush need not look at the others. */
	struct transition **with_hits;
	size_t with_hits_count;
	struct tally tally; /* of hits on their way to the graph */
};

void memo_init(struct memo *memo, struct graph *graph, bool flushed_often);
void memo_clear(struct memo *memo);

#define START_FACTOR 0x9e3779b1u
#define OUTCOMES_FACTOR 0x85ebca6bu

/* Where a key belongs. If that is taken, it may be in another slot of the cache line. */
static inline struct transition *memo_home(const struct memo *memo, block_ref_t start,
					   uint16_t outcomes)
{
	return &memo->slots[(start * START_FACTOR + outcomes * OUTCOMES_FACTOR) >>
			    memo->hash_shift];
}

/*
 * Finds the transition for a key, or learns it by a walk, and returns it at home and ready for a
 * hit. Returns NULL if the walk fails. May move all slots.
 */
struct transition *memo_fetch(struct memo *memo, block_ref_t start, uint16_t outcomes);

static inline bool transition_is_ready(const struct transition *slot, block_ref_t start,
				       uint16_t outcomes)
{
	return slot->start == start && slot->outcomes == outcomes && slot->state.hits < MOST_HITS;
}

/* The slots of a cache line, counted from any one of them. */
static inline struct transition *slot_beside(struct transition *slot, unsigned int number)
{
	return (struct transition *)((uintptr_t)slot ^ number * sizeof(*slot));
}

/* The slot that has the key and room for a hit, or NULL. */
static inline struct transition *memo_look_up(const struct memo *memo, block_ref_t start,
					      uint16_t outcomes)
{
	struct transition *home = memo_home(memo, start, outcomes);

#pragma GCC unroll 4
	for (unsigned int i = 0; i < SLOTS_IN_A_LINE; i++)
		if (G_LIKELY(transition_is_ready(slot_beside(home, i), start, outcomes)))
			return slot_beside(home, i);
	return NULL;
}

/* The same, for a key that is likely to be at home. */
static inline struct transition *memo_find(struct memo *memo, block_ref_t start, uint16_t outcomes)
{
	struct transition *home = memo_home(memo, start, outcomes);

	return G_LIKELY(transition_is_ready(home, start, outcomes))
		       ? home
		       : memo_fetch(memo, start, outcomes);
}

/* The transition must have room for the @hits. */
static inline void memo_take_hits(struct memo *memo, struct transition *transition,
				  unsigned int hits)
{
	/* Both changes are one store, or the next load would have to wait for the cache. */
	struct transition_state state = transition->state;

	/* There is no branch on whether it is listed, since that is hard to predict. */
	if (memo->with_hits) {
		memo->with_hits[memo->with_hits_count] = transition;
		memo->with_hits_count += state.is_unlisted;
	}
	transition->state = (struct transition_state){ state.spent, state.hits + hits, false };
}

/* The same for any number. */
void memo_add_hits(struct memo *memo, struct transition *transition, int32_t hits);

/*
 * The transition that follows a target depends on the trace alone. This fetches the homes of those
 * between the targets from @first up to @end, or else each look-up would wait for the one before.
 */
void memo_prefetch_after_targets(const struct memo *memo, const struct branch_event *first,
				 const struct branch_event *end, const uint8_t *outcomes);

/* Counts all hits in the graph. */
void memo_flush(struct memo *memo);

/* Flushes the memo, and forgets all transitions to give their memory back. */
void memo_shrink(struct memo *memo);

#endif /* PTCOV_DECODE_FAST_MEMO_H */
