/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_CHAIN_H
#define PTCOV_DECODE_FAST_CHAIN_H

#include "decode/fast/lane.h"

#define CHAIN_TARGETS 8 /* at most */
#define CHAIN_CALLS 8	/* the most that a chain returns from, or leaves open */
#define CHAIN_KEY_WORDS 7

typedef block_ref_t calls_t __attribute__((vector_size(CHAIN_CALLS * sizeof(block_ref_t))));

/* A location, the next targets, and the outcomes up to and between them. */
struct chain_key {
	uint64_t words[CHAIN_KEY_WORDS];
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
	int8_t depth;	  /* by how much the return stack grows */
	int8_t forgotten; /* as in a transition */
	calls_t returns;  /* what the top of the stack must be; NOWHERE for any */
	calls_t calls;	  /* what replaces the entries that it pops */
};

/* A cache of chains of a fixed size. */
struct chain_cache {
	struct chain *slots; /* NULL until it is needed */
	size_t slot_count;
	struct chain **with_hits;
	size_t with_hits_count;
	uint64_t targets_hit;
	bool use_avx2;
};

/* One run has to pay for clearing the cache. A fuzzer lives long, and gains more from its size. */
#define CHAIN_SLOTS (1u << 15)
#define CHAIN_SLOTS_FOR_EDGES (1u << 17)

unsigned int chain_key_targets(const struct chain_key *key);

void chain_cache_clear(struct chain_cache *chains);

/* Whether most of @log's targets are close enough together for chains. */
bool log_suits_chains(const struct branch_log *log);

/*
 * Takes the chains that the cache has from the lane's position on. If the next one is missing but
 * could be stored, puts its key in @missing and returns true.
 */
bool chain_cache_follow(struct chain_cache *chains, struct lane *lane, struct chain_key *missing);

/* A chain that is being learnt, from its transitions as the lane takes them. */
struct chain_draft {
	struct chain chain;
	int depth, lowest, highest;
	bool spoilt;
};

void chain_draft_start(struct chain_draft *draft, const struct chain_key *key,
		       const struct position *at);

static inline void chain_draft_add(struct chain_draft *draft, const struct transition *transition)
{
	int peak = draft->depth + transition->forgotten + STACK_KEPT;

	draft->spoilt |= transition->takes_target == TAKES_DEFERRED_TARGET;
	draft->highest = MAX(draft->highest, peak);
	draft->depth += transition->depth;
	draft->lowest = MIN(draft->lowest, draft->depth);
}

/* With @at after the last target. Returns false if the chain does not fit in a slot. */
bool chain_draft_finish(struct chain_draft *draft, const struct position *at);

struct chain *chain_cache_slot(const struct chain_cache *chains, const struct chain_key *key);

/* These pass hits on to the transitions. */
void chain_flush(struct chain *chain, struct memo *memo);
void chain_cache_flush(struct chain_cache *chains, struct memo *memo);

/* A made-up log that consists of one chain, to go through its transitions again. */
struct chain_replay {
	struct position at;
	unsigned int targets;
	struct branch_event events[CHAIN_TARGETS + 1];
	uint8_t outcomes[24];
	block_ref_t stack[2 * STACK_BOTTOM];
};

void chain_replay_start(struct chain_replay *replay, const struct chain *chain);

static inline bool chain_replay_is_over(const struct chain_replay *replay)
{
	return replay->at.event == replay->events + replay->targets;
}

#endif /* PTCOV_DECODE_FAST_CHAIN_H */
