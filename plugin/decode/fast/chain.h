/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_CHAIN_H
#define PTCOV_DECODE_FAST_CHAIN_H

#include "decode/fast/lane.h"

#define CHAIN_TARGETS 8 /* at most */
#define CHAIN_CALLS 8	/* the most that a chain returns from, or leaves open */

/* A location, the next targets, and the outcomes up to and between them. Unused bits are 0. */
struct chain_key {
	location_t targets[CHAIN_TARGETS];
	uint8_t ends[CHAIN_TARGETS]; /* one more than the outcomes up to each target */
	uint64_t first_outcomes;
	uint32_t last_outcomes;
	location_t start;
};

/*
 * The transitions from one target to the sixth, seventh or eighth after it, taken as one step.
 * Interpreters and calls through a PLT take a target every few outcomes, which leaves single
 * transitions short.
 */
struct chain {
	struct chain_key key;
	int32_t hits; /* not yet counted in the memo */
	uint8_t popped;
	int8_t depth;			  /* by how much the return stack grows */
	uint8_t peak;			  /* and by how much at most on the way */
	block_ref_t returns[CHAIN_CALLS]; /* what the top of the stack must be; NOWHERE for any */
	block_ref_t calls[CHAIN_CALLS];	  /* what replaces the entries that it pops */
};

/* Some events of a log, which are a chain if @slot is not NULL. */
struct stretch {
	struct chain_key key;
	struct chain *slot;
} __attribute__((aligned(64)));

#define STRETCHES 32

/* A cache of chains of a fixed size. */
struct chain_cache {
	/* Keys depend on the trace alone, so those from @next on are made and fetched ahead. */
	struct stretch stretches[STRETCHES];
	const struct branch_event *bounds[STRETCHES + 1]; /* the first event of each */
	size_t next, count;

	struct chain *slots; /* NULL until it is needed */
	size_t slot_count;
	struct chain **with_hits;
	size_t with_hits_count;
	uint64_t targets_hit;
};

/* One run has to pay for clearing the cache. A fuzzer lives long, and gains more from its size. */
#define CHAIN_SLOTS (1u << 14)
#define CHAIN_SLOTS_FOR_EDGES (1u << 17)

void chain_cache_clear(struct chain_cache *chains);

/* Whether most of @log's targets are close enough together for chains. */
bool log_suits_chains(const struct branch_log *log);

/* Call this before following a log. */
void chain_cache_start(struct chain_cache *chains);

/*
 * Takes the chains that the cache has from the lane's position on, with AVX2. Returns the event up
 * to which the caller then has to take transitions. If those make a chain, it is put in @missing.
 */
const struct branch_event *chain_cache_follow(struct chain_cache *chains, struct lane *lane,
					      const struct stretch **missing);

/* A chain that is being learnt, from its transitions as the lane takes them. */
struct chain_draft {
	struct chain chain;
	int depth, lowest;
	bool spoilt;
};

void chain_draft_start(struct chain_draft *draft, const struct chain_key *key,
		       const struct lane *lane);

static inline void chain_draft_add(struct chain_draft *draft, const struct transition *transition)
{
	draft->spoilt |= transition->is_deferred;
	draft->chain.peak = MAX(draft->chain.peak, draft->depth + transition->calls);
	draft->depth += (transition->call != NOWHERE) - transition->returns;
	draft->lowest = MIN(draft->lowest, draft->depth);
	/* With calls nested deeper, a chain could push off the stack an entry that it checks. */
	draft->spoilt |= draft->depth > RETURN_STACK_DEPTH / 2;
}

/* With @lane after the last target. Returns false if the chain does not fit in a slot. */
bool chain_draft_finish(struct chain_draft *draft, const struct lane *lane);

/* These pass hits on to the transitions. */
void chain_flush(struct chain *chain, struct memo *memo);
void chain_cache_flush(struct chain_cache *chains, struct memo *memo);

/* A made-up log that consists of one chain, to go through its transitions again. */
struct chain_replay {
	struct position at;
	const struct branch_event *end;
	struct branch_event events[CHAIN_TARGETS + 1];
	uint8_t outcomes[24];
	block_ref_t stack[RETURN_STACK_DEPTH];
};

void chain_replay_start(struct chain_replay *replay, const struct chain *chain);

#endif /* PTCOV_DECODE_FAST_CHAIN_H */
