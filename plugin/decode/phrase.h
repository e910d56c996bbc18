/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_PHRASE_H
#define PTCOV_DECODE_PHRASE_H

#include "decode/lane.h"

#define PHRASE_TARGETS 8 /* at most */
#define PHRASE_CALLS 8	 /* the most that a phrase returns from, or leaves open */
#define PHRASE_KEY_WORDS 7

typedef location_t calls_t __attribute__((vector_size(PHRASE_CALLS * sizeof(location_t))));

/* A location, the next targets, and the outcomes up to and between them. */
struct phrase_key {
	uint64_t words[PHRASE_KEY_WORDS];
};

/*
 * The transitions from one target to the sixth, seventh or eighth after it, taken as one step.
 * Interpreters and calls through a PLT take a target every few outcomes, which leaves single
 * transitions short.
 */
struct phrase {
	struct phrase_key key;
	int32_t hits; /* not yet counted in the memo */
	uint8_t popped;
	int8_t depth;	  /* by how much the return stack grows */
	int8_t forgotten; /* as in a transition */
	calls_t returns;  /* what the top of the stack must be; NOWHERE for any */
	calls_t calls;	  /* what replaces the entries that it pops */
};

/* A cache of phrases of a fixed size. */
struct phrase_book {
	struct phrase *slots; /* NULL until it is needed */
	size_t slot_count;
	struct phrase **with_hits;
	size_t with_hits_count;
	uint64_t targets_hit;
	bool use_avx2;
};

/* A book's size. Page faults count in a single run; a fuzzer lives long and wants fewer misses. */
#define PHRASE_SLOTS (1u << 15)
#define PHRASE_SLOTS_FOR_EDGES (1u << 17)

unsigned int phrase_key_targets(const struct phrase_key *key);

void phrase_book_clear(struct phrase_book *book);

/* Whether most of @flow's targets are close enough together for phrases. */
bool flow_suits_phrases(const struct flow *flow);

/*
 * Takes the phrases that the book has from the lane's position on. If the next one is missing but
 * could be stored, puts its key in @missing and returns true.
 */
bool phrase_book_follow(struct phrase_book *book, struct lane *lane, struct phrase_key *missing);

/* Watches the transitions of a missing phrase go by. */
struct phrase_draft {
	struct phrase phrase;
	int depth, lowest, highest;
	bool spoilt;
};

void phrase_draft_start(struct phrase_draft *draft, const struct phrase_key *key,
			const struct position *at);
void phrase_draft_add(struct phrase_draft *draft, const struct transition *transition);
/* With @at after the last target. Returns false if the phrase does not fit in a slot. */
bool phrase_draft_finish(struct phrase_draft *draft, const struct position *at);

struct phrase *phrase_book_slot(const struct phrase_book *book, const struct phrase_key *key);

/* These pass hits on to the transitions. */
void phrase_flush(struct phrase *phrase, struct memo *memo);
void phrase_book_flush(struct phrase_book *book, struct memo *memo);

/* A made-up flow that consists of one phrase, to go through its transitions again. */
struct phrase_replay {
	struct position at;
	unsigned int targets;
	struct flow_event events[PHRASE_TARGETS + 1];
	uint8_t outcomes[24];
	location_t stack[2 * STACK_BOTTOM];
};

void phrase_replay_start(struct phrase_replay *replay, const struct phrase *phrase);

static inline bool phrase_replay_is_over(const struct phrase_replay *replay)
{
	return replay->at.event == replay->events + replay->targets;
}

#endif /* PTCOV_DECODE_PHRASE_H */
