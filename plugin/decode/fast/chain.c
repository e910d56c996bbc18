// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/chain.h"

#include "decode/engine/pages.h"
#include "decode/engine/vector.h"

#define FEWEST_TARGETS 6

#define FIRST_OUTCOMES 56
#define MOST_OUTCOMES (FIRST_OUTCOMES + 32)

G_STATIC_ASSERT(sizeof(struct chain) == 128 && CHAIN_TARGETS == 8 && CHAIN_CALLS == 8);
G_STATIC_ASSERT(CHAIN_TARGETS <= EVENTS_READ_AHEAD && CHAIN_CALLS <= STACK_MARGIN);

void chain_cache_clear(struct chain_cache *chains)
{
	pages_free(chains->slots, chains->slot_count * sizeof(*chains->slots));
	g_free(chains->with_hits);
}

bool log_suits_chains(const struct branch_log *log)
{
	return log->event_count > 4 * CHAIN_TARGETS &&
	       log->outcome_count / log->event_count <= MOST_OUTCOMES / CHAIN_TARGETS;
}

void chain_cache_start(struct chain_cache *chains)
{
	chains->next = chains->count = 0;
	if (chains->slots)
		return;
	chains->slots = pages_alloc(chains->slot_count * sizeof(*chains->slots));
	/* An eviction can list a slot a second time. */
	chains->with_hits = g_new(struct chain *, 2 * chains->slot_count + 2);
}

/*
 * How many of the targets from @next on make a chain. At a fixed number, a loop would be cut in a
 * different place on each turn; by the targets' own hashes, the cuts soon fall into step.
 */
static inline unsigned int targets_in_chain(const struct branch_event *next)
{
	uint32_t best = 0;

#pragma GCC unroll 8
	for (unsigned int i = FEWEST_TARGETS - 1; i < CHAIN_TARGETS; i++)
		best = MAX(best, (next[i].location * 0x9e3779b1u & -CHAIN_TARGETS) | i);
	return best % CHAIN_TARGETS + 1;
}

VECTOR struct pairs load_events(const struct branch_event *events)
{
	const __m128i_u *twos = (const __m128i_u *)events;

	return (struct pairs){ _mm256_loadu2_m128i(twos + 2, twos),
			       _mm256_loadu2_m128i(twos + 3, twos + 1) };
}

/* One more than the outcomes up to each event. For one that is no target, that is 2^31 or more. */
VECTOR __m256i ends_of(const struct branch_event *next)
{
	return _mm256_sub_epi32(first_words(load_events(next)), WORDS(next[-1].outcomes - 1));
}

/* How many of the events from @next on make a chain. That may be none. */
VECTOR unsigned int measure_chain(const struct branch_event *next)
{
	const __m256i ends = ends_of(next);
	const unsigned int near = signs_of(
		_mm256_cmpeq_epi32(ends, _mm256_min_epu32(ends, WORDS(MOST_OUTCOMES + 1))));

	return G_LIKELY(near == 0xff) ? targets_in_chain(next) : _tzcnt_u32(~near);
}

VECTOR void make_key(struct chain_key *key, const struct branch_event *next, size_t count,
		     const uint8_t *outcomes)
{
	static const int32_t first_few[2 * CHAIN_TARGETS] = { [0 ... CHAIN_TARGETS - 1] = -1 };
	const __m256i used = load(first_few + CHAIN_TARGETS - count), ends = ends_of(next) & used;
	const __m128i shorts =
		_mm_packs_epi32(_mm256_castsi256_si128(ends), _mm256_extracti128_si256(ends, 1));
	const uint32_t start = next[-1].outcomes, length = (next - 1)[count].outcomes - start;
	const uint32_t first = MIN(length, FIRST_OUTCOMES);

	_mm256_storeu_si256((__m256i *)key->targets, second_words(load_events(next)) & used);
	_mm_storel_epi64((__m128i *)key->ends, _mm_packs_epi16(shorts, shorts));
	key->first_outcomes = _bzhi_u64(outcomes_from(outcomes, start), first);
	key->last_outcomes = _bzhi_u32(outcomes_from(outcomes, start + first), length - first);
	key->start = next[-1].location;
}

VECTOR struct chain *slot_of(const struct chain_cache *chains, const struct chain_key *key)
{
	uint64_t hash = 0, word;

#pragma GCC unroll 7
	for (size_t i = 0; i < offsetof(struct chain_key, last_outcomes); i += sizeof(word)) {
		memcpy(&word, (const char *)key + i, sizeof(word));
		hash = (hash << 23 | hash >> 41) + word;
	}
	hash = (hash ^ hash >> 32) + key->start + ((uint64_t)key->last_outcomes << 16);
	return &chains->slots[hash * UINT64_C(0x9e3779b97f4a7c15) >> 40 & (chains->slot_count - 1)];
}

/* Cuts the events from the lane's next on into stretches. */
VECTOR void look_ahead(struct chain_cache *chains, const struct lane *lane)
{
	const struct branch_event *const end = lane->log->events + lane->log->event_count;
	const struct branch_event *next = lane->at.event;
	const uint8_t *const outcomes = lane->log->outcomes;
	unsigned int targets[STRETCHES];
	size_t count = 0;

	/* The CPU overlaps the turns of short loops better than those of one long loop. */
	for (; count < STRETCHES && next < end; count++) {
		chains->bounds[count] = next;
		targets[count] = measure_chain(next);
		next += targets[count] ?: 1;
	}
	chains->bounds[count] = next;
	for (size_t i = 0; i < count; i++)
		make_key(&chains->stretches[i].key, chains->bounds[i], targets[i], outcomes);
	for (struct stretch *stretch = chains->stretches; stretch < chains->stretches + count;
	     stretch++) {
		stretch->slot = stretch->key.ends[0] ? slot_of(chains, &stretch->key) : NULL;
		__builtin_prefetch(stretch->slot, 1);
		__builtin_prefetch((const void *)((uintptr_t)stretch->slot + 64));
	}
	chains->next = 0;
	chains->count = count;
}

VECTOR bool matches(const struct chain *chain, const struct chain_key *key, const block_ref_t *top)
{
	const size_t rest = sizeof(*key) - sizeof(__m256i);
	const __m256i returns = load(chain->returns);
	__m256i entries[CHAIN_CALLS], wrong;

	/* One load of them all would have to wait until the last chain's calls are in the cache. */
#pragma GCC unroll 8
	for (int i = 0; i < CHAIN_CALLS; i++)
		entries[i] = load_word(top + 1 - CHAIN_CALLS + i);
	wrong = (load(&chain->key) ^ load(key)) |
		(load((const char *)chain + rest) ^ load((const char *)key + rest)) |
		_mm256_sign_epi32(join_words(entries) ^ returns, returns);
	return _mm256_testz_si256(wrong, wrong);
}

/* Takes the chains of the stretches from the next on, for as long as the cache has them. */
VECTOR void take_chains(struct chain_cache *chains, struct lane *lane)
{
	const struct stretch *stretch = chains->stretches + chains->next;
	const struct stretch *const end = chains->stretches + chains->count;
	struct chain **listed = chains->with_hits + chains->with_hits_count;
	ptrdiff_t top = lane->at.top, floor = lane->at.floor;
	const struct branch_event *event;

	for (; stretch < end && top < STACK_CEILING; stretch++) {
		struct chain *chain = stretch->slot;

		if (!chain || !matches(chain, &stretch->key, lane->stack + top) ||
		    top - chain->popped < floor)
			break;
		*listed = chain;
		listed += !chain->hits++;
		memcpy(lane->stack + top + 1 - chain->popped, chain->calls, sizeof(chain->calls));
		floor = MAX(floor, top + chain->peak - RETURN_STACK_DEPTH);
		top += chain->depth;
	}
	chains->with_hits_count = listed - chains->with_hits;
	chains->next = stretch - chains->stretches;
	event = chains->bounds[chains->next];
	chains->targets_hit += event - lane->at.event;
	lane->at = (struct position){ event, event[-1].outcomes, event[-1].location, top, floor };
}

WITH_AVX2 const struct branch_event *
chain_cache_follow(struct chain_cache *chains, struct lane *lane, const struct stretch **missing)
{
	const struct position *at = &lane->at;

	*missing = NULL;
	if (at->spent != at->event[-1].outcomes || at->start != at->event[-1].location)
		return at->event + 1;
	do {
		while (chains->next < chains->count && chains->bounds[chains->next] < at->event)
			chains->next++;
		if (chains->next == chains->count || chains->bounds[chains->next] != at->event)
			look_ahead(chains, lane);
		lane_keep_stack_low(lane);
		take_chains(chains, lane);
	} while (chains->next == chains->count || at->top >= STACK_CEILING);

	if (chains->stretches[chains->next].slot)
		*missing = &chains->stretches[chains->next];
	return chains->bounds[chains->next + 1];
}

void chain_draft_start(struct chain_draft *draft, const struct chain_key *key,
		       const struct lane *lane)
{
	draft->chain.key = *key;
	draft->chain.hits = draft->chain.peak = 0;
	draft->depth = draft->lowest = 0;
	draft->spoilt = false;
	memcpy(draft->chain.returns, lane->stack + lane->at.top + 1 - CHAIN_CALLS,
	       sizeof(draft->chain.returns));
}

bool chain_draft_finish(struct chain_draft *draft, const struct lane *lane)
{
	struct chain *chain = &draft->chain;
	const int popped = -draft->lowest, pushed = draft->depth + popped;

	if (draft->spoilt || popped > CHAIN_CALLS || pushed > CHAIN_CALLS)
		return false;
	for (int i = 0; i < CHAIN_CALLS; i++)
		chain->returns[i] = i < CHAIN_CALLS - popped ? NOWHERE : chain->returns[i];
	memcpy(chain->calls, lane->stack + lane->at.top + 1 - pushed, sizeof(chain->calls));
	chain->popped = popped;
	chain->depth = draft->depth;
	return true;
}

void chain_replay_start(struct chain_replay *replay, const struct chain *chain)
{
	const struct chain_key *key = &chain->key;
	size_t count = 0;

	for (; count < CHAIN_TARGETS && key->ends[count]; count++)
		replay->events[count] = (struct branch_event){ .outcomes = key->ends[count] - 1,
							       .location = key->targets[count] };
	replay->end = replay->events + count;
	memset(replay->outcomes, 0, sizeof(replay->outcomes));
	memcpy(replay->outcomes, &key->first_outcomes, FIRST_OUTCOMES / 8);
	memcpy(replay->outcomes + FIRST_OUTCOMES / 8, &key->last_outcomes,
	       sizeof(key->last_outcomes));
	memcpy(replay->stack + 1, chain->returns, sizeof(chain->returns));
	replay->at = (struct position){ .event = replay->events,
					.start = key->start,
					.top = CHAIN_CALLS };
}

void chain_flush(struct chain *chain, struct memo *memo)
{
	struct chain_replay replay;
	struct position *at = &replay.at;

	if (!chain->hits)
		return;
	chain_replay_start(&replay, chain);
	memo_prefetch_after_targets(memo, replay.events, replay.end, replay.outcomes);
	while (at->event != replay.end) {
		struct transition *transition = memo_find(
			memo, at->start, key_outcomes(replay.outcomes, at->spent, at->event));

		position_apply(at, replay.stack, transition);
		memo_add_hits(memo, transition, chain->hits);
	}
	chain->hits = 0;
}

void chain_cache_flush(struct chain_cache *chains, struct memo *memo)
{
	while (chains->with_hits_count)
		chain_flush(chains->with_hits[--chains->with_hits_count], memo);
}
