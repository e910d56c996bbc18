// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/memo.h"

#include "decode/engine/pages.h"

#define FIRST_SLOTS (1u << 13)
#define SLOTS_IN_A_HUGE_PAGE (1u << 17)
#define MOST_SLOTS (1u << 19)

G_STATIC_ASSERT(sizeof(struct transition) * SLOTS_IN_A_LINE == 64);

static void allocate(struct memo *memo, size_t slot_count, bool listed)
{
	memo->slots = pages_grow(memo->slots, memo->slot_count * sizeof(*memo->slots),
				 slot_count * sizeof(*memo->slots));
	memo->slot_count = slot_count;
	memo->hash_shift = 32 - __builtin_ctzl(slot_count);
	/* Room for every slot, and for as many again that were listed before they moved. */
	if (listed)
		memo->with_hits = g_renew(struct transition *, memo->with_hits, 2 * slot_count + 4);
}

void memo_init(struct memo *memo, struct graph *graph, bool flushed_often)
{
	*memo = (struct memo){ .graph = graph, .tally.graph = graph };
	allocate(memo, FIRST_SLOTS, flushed_often);
}

void memo_clear(struct memo *memo)
{
	pages_free(memo->slots, memo->slot_count * sizeof(*memo->slots));
	g_free(memo->with_hits);
}

static inline void count_hits(struct memo *memo, struct transition *transition)
{
	tally_add(&memo->tally, transition, transition->state.hits);
	memo->hits += transition->state.hits;
	transition->state.hits = 0;
}

void memo_flush(struct memo *memo)
{
	for (size_t i = 0; !memo->with_hits && i < memo->slot_count; i++)
		count_hits(memo, &memo->slots[i]);
	while (memo->with_hits_count) {
		struct transition *transition = memo->with_hits[--memo->with_hits_count];

		count_hits(memo, transition);
		transition->state.is_unlisted = true;
	}
	tally_settle(&memo->tally);
}

void memo_shrink(struct memo *memo)
{
	memo_flush(memo);
	pages_free(g_steal_pointer(&memo->slots), memo->slot_count * sizeof(*memo->slots));
	memo->slot_count = memo->stored = 0;
	allocate(memo, FIRST_SLOTS, memo->with_hits);
}

/* Of the slots in its cache line, a vacant one or else the one with the fewest hits. */
static inline struct transition *least_used(struct transition *home)
{
	unsigned int least = UINT_MAX;

#pragma GCC unroll 4
	for (unsigned int i = 0; i < SLOTS_IN_A_LINE; i++) {
		const struct transition *slot = slot_beside(home, i);

		least = MIN(least,
			    (slot->state.hits + (slot->outcomes != 0)) * SLOTS_IN_A_LINE + i);
	}
	return slot_beside(home, least % SLOTS_IN_A_LINE);
}

static inline void move(struct memo *memo, struct transition *to, struct transition moved)
{
	*to = moved;
	if (memo->with_hits && !moved.state.is_unlisted && moved.outcomes)
		memo->with_hits[memo->with_hits_count++] = to;
}

/* The transitions of a cache line move to later lines, so this starts with the last. */
static void grow(struct memo *memo)
{
	size_t old_count = memo->slot_count;

	if (memo->with_hits)
		memo_flush(memo);
	allocate(memo, MAX(old_count * 2, SLOTS_IN_A_HUGE_PAGE), memo->with_hits);
	for (size_t end = old_count; end; end -= SLOTS_IN_A_LINE) {
		struct transition *from = &memo->slots[end - SLOTS_IN_A_LINE],
				  line[SLOTS_IN_A_LINE];

		memcpy(line, from, sizeof(line));
		memset(from, 0, sizeof(line));
		for (const struct transition *moved = line; moved < line + SLOTS_IN_A_LINE; moved++)
			if (moved->outcomes)
				*least_used(memo_home(memo, moved->start, moved->outcomes)) =
					*moved;
	}
}

/* Returns false, and leaves the home vacant, if the walk fails. */
static inline bool learn(struct memo *memo, struct transition *home, block_ref_t start,
			 uint16_t outcomes)
{
	struct transition *evicted = least_used(home);

	tally_add(&memo->tally, evicted, evicted->state.hits);
	memo->hits += evicted->state.hits;
	memo->misses++;
	memo->stored++;
	move(memo, evicted, *home);
	if (transition_find(memo->graph, start, outcomes, home))
		return true;
	*home = (struct transition){ 0 };
	return false;
}

struct transition *memo_fetch(struct memo *memo, block_ref_t start, uint16_t outcomes)
{
	struct transition *home;
	unsigned int matches = 0;

	if (memo->with_hits_count > memo->slot_count)
		memo_flush(memo);
	if (memo->stored >= memo->slot_count / 2 && memo->slot_count < MOST_SLOTS)
		grow(memo);
	home = memo_home(memo, start, outcomes);
#pragma GCC unroll 4
	for (unsigned int i = 0; i < SLOTS_IN_A_LINE; i++) {
		const struct transition *slot = slot_beside(home, i);

		matches |= ((slot->start == start) & (slot->outcomes == outcomes)) << i;
	}

	if (matches) {
		struct transition *slot = slot_beside(home, __builtin_ctz(matches)), found;

		if (slot->state.hits >= MOST_HITS)
			count_hits(memo, slot);
		found = *slot;
		move(memo, slot, *home);
		*home = found;
	} else if (!learn(memo, home, start, outcomes)) {
		return NULL;
	}
	if (memo->with_hits) {
		home->state.is_unlisted = false;
		memo->with_hits[memo->with_hits_count++] = home;
	}
	return home;
}

void memo_add_hits(struct memo *memo, struct transition *transition, int32_t hits)
{
	if (hits < MOST_HITS - transition->state.hits) {
		memo_take_hits(memo, transition, hits);
		return;
	}
	tally_add(&memo->tally, transition, hits);
	memo->hits += hits;
}

void memo_prefetch_after_targets(const struct memo *memo, const struct branch_event *first,
				 const struct branch_event *end, const uint8_t *outcomes)
{
	for (const struct branch_event *target = first; target + 1 < end; target++)
		__builtin_prefetch(memo_home(memo, target->location,
					     key_outcomes(outcomes, target->outcomes, target + 1)),
				   1);
}
