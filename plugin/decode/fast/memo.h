/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_MEMO_H
#define PTCOV_DECODE_FAST_MEMO_H

#include "decode/engine/branch_log.h"
#include "decode/fast/graph.h"

/* The most outcomes in a key. More make each hit go further, and hits rarer. */
#define KEY_OUTCOMES 10

/*
 * From the top, a key is a block_ref_t, the tag of the next event, a stop bit as in a TNT packet,
 * and the next outcomes. So no key is 0.
 */
#define KEY_TAG_SHIFT 28

/* The key of the transition from @start, with @spent outcomes gone and @next still to come. */
static inline uint64_t transition_key(block_ref_t start, const uint8_t *outcomes, uint32_t spent,
				      const struct branch_event *next)
{
	uint32_t stop = 1u << MIN(next->outcomes - spent, KEY_OUTCOMES);
	uint32_t bits = (uint32_t)outcomes_from(outcomes, spent) & (stop - 1);

	return (uint64_t)start << 32 | (next->tag | stop | bits);
}

#define MOST_PUSHES 3

/*
 * What happens from the start of a block, given the next outcomes. It ends when they are spent, at
 * an indirect branch, or at a return whose call came earlier; so it holds for any return stack.
 */
struct transition {
	uint64_t key;			/* 0 for a vacant slot */
	block_ref_t calls[MOST_PUSHES]; /* the blocks to which its open calls return */
	/* The block that follows or, if it takes a target, the location of the block that does so.
	 */
	block_ref_t next;
	int32_t hits;	  /* not yet counted in the graph */
	uint8_t spent;	  /* outcomes */
	int8_t depth;	  /* by how much the stack grows; -1 if it ends in a return */
	int8_t forgotten; /* the entry that its calls push out of the stack, from the old top */
	uint8_t takes_target;
};

enum {
	TAKES_NO_TARGET,
	TAKES_TARGET = sizeof(struct branch_event), /* as a step through the events */
	TAKES_DEFERRED_TARGET = TAKES_TARGET | 1,   /* with outcomes left over */
};

#define DUE_HITS 8

struct due_hits {
	uint64_t key;
	int32_t hits;
};

/* A cache of transitions, two to a cache line. It grows up to a limit, and then evicts. */
struct memo {
	struct transition *slots;
	size_t slot_count, stored, offset_mask;
	uint64_t hits; /* that have been counted in the graph */
	uint64_t misses;
	struct graph *graph;
	struct transition learnt; /* last */
	/* If not NULL, the slots with hits, so that a flush need not look at the others. */
	struct transition **with_hits;
	size_t with_hits_count;
	/* A ring of hits on their way to the graph, whose blocks are being fetched. */
	struct due_hits due[DUE_HITS];
	unsigned int next_due;
};

void memo_init(struct memo *memo, struct graph *graph, bool flushed_often);
void memo_clear(struct memo *memo);

/* Where @key belongs. If that is taken, it may be in the other slot of the cache line. */
static inline struct transition *memo_home(const struct memo *memo, uint64_t key)
{
	uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	return (struct transition *)((char *)memo->slots + (hash & memo->offset_mask));
}

static inline struct transition *memo_neighbour_if(struct transition *slot, bool condition)
{
	return (struct transition *)((uintptr_t)slot ^ condition * sizeof(*slot));
}

/*
 * The transition that follows a target depends on the trace alone. This fetches the slots of those
 * after the next @count targets, without which each look-up would wait for the one before.
 */
void memo_prefetch_after_targets(const struct memo *memo, const struct branch_event *targets,
				 unsigned int count, const uint8_t *outcomes);

/*
 * Follows the graph as @key says, counts each block @times and describes the way in @transition.
 * Returns false, having counted up to there, if the outcomes do not fit the code.
 */
bool transition_walk(struct graph *graph, uint64_t key, int32_t times,
		     struct transition *transition);

/* As memo_take(), for a key that the memo lacks. */
const struct transition *memo_learn(struct memo *memo, uint64_t key, int32_t times);

/*
 * Counts the transition for @key @times, from the memo or by a walk that it then stores. Returns
 * it, for use until the memo is next called, or NULL if the walk fails. May move the slots.
 */
static inline const struct transition *memo_take(struct memo *memo, uint64_t key, int32_t times)
{
	struct transition *slot = memo_home(memo, key);

	slot = memo_neighbour_if(slot, slot->key != key);
	if (G_UNLIKELY(slot->key != key))
		return memo_learn(memo, key, times);
	if (memo->with_hits && !slot->hits)
		memo->with_hits[memo->with_hits_count++] = slot;
	slot->hits += times;
	return slot;
}

/* Counts the hits of evicted transitions in the graph. */
void memo_settle(struct memo *memo);

/* Counts all hits in the graph. */
void memo_flush(struct memo *memo);

/* Flushes the memo, and forgets all transitions to give their memory back. */
void memo_shrink(struct memo *memo);

#endif /* PTCOV_DECODE_FAST_MEMO_H */
