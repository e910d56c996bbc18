// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/chain.h"

#include "decode/engine/pages.h"

#include <emmintrin.h>

/*
 * The words of a key after the targets. The first has a byte for each target: the outcomes up to
 * it, or 0xff if there is no such target. The last has the location in its upper half.
 */
enum {
	KEY_ENDS = CHAIN_TARGETS / 2,
	KEY_FIRST_OUTCOMES,
	KEY_REST
};

#define FEWEST_TARGETS 6

#define FIRST_OUTCOMES 56
#define MOST_OUTCOMES (FIRST_OUTCOMES + 32)

/* With calls nested deeper than this, a chain could forget an entry that it also checks. */
#define HIGHEST_DEPTH (RETURN_STACK_DEPTH / 2)

/* Keys depend on the trace alone, so the slots of this many are fetched ahead. */
#define LOOKAHEAD 4

G_STATIC_ASSERT(sizeof(struct chain) == 128 && KEY_REST == CHAIN_KEY_WORDS - 1);
G_STATIC_ASSERT(CHAIN_TARGETS == 8 && CHAIN_CALLS == 8 && FEWEST_TARGETS >= 4);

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

static inline uint64_t low_bits(uint64_t bits, uint32_t count)
{
	return bits & ((UINT64_C(1) << count) - 1);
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

/* The members of four events. */
struct columns {
	__m128i outcomes, locations;
	__m128i merged; /* one event with the bits of all four */
};

static inline struct columns columns_of(const struct branch_event *events)
{
	const __m128i_u *rows = (const __m128i_u *)events;
	__m128i first = _mm_unpacklo_epi32(rows[0], rows[1]);
	__m128i second = _mm_unpacklo_epi32(rows[2], rows[3]);

	return (struct columns){ _mm_unpacklo_epi64(first, second),
				 _mm_unpackhi_epi64(first, second),
				 rows[0] | rows[1] | rows[2] | rows[3] };
}

/* The key for the @count events from @next on. Returns false if they make no chain. */
static inline bool make_key(struct chain_key *key, const struct branch_event *next,
			    unsigned int count, const uint8_t *outcomes)
{
	const uint32_t start = next[-1].outcomes;
	const uint32_t length = next[count - 1].outcomes - start;
	const uint32_t first = MIN(length, FIRST_OUTCOMES);
	const struct columns front = columns_of(next), back = columns_of(next + 4);
	const __m128i unused = _mm_cmpgt_epi32(_mm_setr_epi32(5, 6, 7, 8), _mm_set1_epi32(count));
	__m128i ends =
		_mm_packs_epi32(_mm_sub_epi32(front.outcomes, _mm_set1_epi32(start)),
				_mm_sub_epi32(back.outcomes, _mm_set1_epi32(start)) | unused);
	const uint32_t tags = ((__v4su)(front.merged | back.merged))[3];

	if (tags || length > MOST_OUTCOMES)
		return false;
	_mm_storeu_si128((__m128i_u *)key->words, front.locations);
	_mm_storeu_si128((__m128i_u *)key->words + 1, back.locations & ~unused);
	key->words[KEY_ENDS] = _mm_cvtsi128_si64(_mm_packs_epi16(ends, ends));
	key->words[KEY_FIRST_OUTCOMES] = low_bits(outcomes_from(outcomes, start), first);
	key->words[KEY_REST] = low_bits(outcomes_from(outcomes, start + first), length - first) |
			       (uint64_t)next[-1].location << 32;
	return true;
}

unsigned int chain_key_targets(const struct chain_key *key)
{
	return CHAIN_TARGETS - __builtin_clzll(~key->words[KEY_ENDS]) / 8;
}

inline struct chain *chain_cache_slot(const struct chain_cache *chains, const struct chain_key *key)
{
	uint64_t hash = 0;

#pragma GCC unroll 7
	for (int i = 0; i < CHAIN_KEY_WORDS; i++)
		hash = (hash << 23 | hash >> 41) + key->words[i];
	hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return &chains->slots[hash >> 40 & (chains->slot_count - 1)];
}

static inline bool matches(const struct chain *chain, const struct chain_key *key,
			   const block_ref_t *top)
{
	const __m128i_u *stack = (const __m128i_u *)(top - CHAIN_CALLS);
	const __m128i_u *returns = (const __m128i_u *)&chain->returns;
	const __m128i_u *own = (const __m128i_u *)&chain->key, *wanted = (const __m128i_u *)key;
	const __m128i zero = _mm_setzero_si128();
	__m128i wrong = (own[0] ^ wanted[0]) | (own[1] ^ wanted[1]);

	for (int i = 0; i < 2; i++)
		wrong |= (stack[i] ^ returns[i]) & ~_mm_cmpeq_epi32(returns[i], zero);
	return !((_mm_movemask_epi8(_mm_cmpeq_epi8(wrong, zero)) ^ 0xffff) |
		 (chain->key.words[KEY_ENDS] ^ key->words[KEY_ENDS]) |
		 (chain->key.words[KEY_FIRST_OUTCOMES] ^ key->words[KEY_FIRST_OUTCOMES]) |
		 (chain->key.words[KEY_REST] ^ key->words[KEY_REST]));
}

static inline void take(struct chain_cache *chains, struct chain *chain, struct lane *lane)
{
	block_ref_t *top = lane->at.top;

	chains->with_hits[chains->with_hits_count] = chain;
	chains->with_hits_count += !chain->hits++;
	top[chain->forgotten] = NOWHERE;
	memcpy(top - chain->popped, &chain->calls, sizeof(chain->calls));
	lane->at.top = top + chain->depth;
	lane_keep_stack_low(lane);
}

static bool is_at_event(const struct position *at)
{
	return at->spent == at->event[-1].outcomes && at->key >> 32 == at->event[-1].location;
}

static inline __attribute__((always_inline)) bool
follow(struct chain_cache *chains, struct lane *lane, struct chain_key *missing)
{
	const struct branch_event *const first = lane->at.event, *ahead = first;
	const struct branch_event *const end = lane->log->events + lane->log->event_count;
	struct {
		struct chain_key key;
		struct chain *slot;
	} queue[LOOKAHEAD];
	size_t made = 0, taken = 0;

	for (bool more = true;; taken++) {
		for (; more && made < taken + LOOKAHEAD; made++) {
			__auto_type entry = &queue[made % LOOKAHEAD];
			unsigned int count =
				end - ahead > CHAIN_TARGETS ? targets_in_chain(ahead) : 0;

			more = count && make_key(&entry->key, ahead, count, lane->at.outcomes);
			if (!more)
				break;
			ahead += count;
			entry->slot = chain_cache_slot(chains, &entry->key);
			__builtin_prefetch(entry->slot, 1);
			__builtin_prefetch(&entry->slot->returns);
		}
		if (taken == made || !matches(queue[taken % LOOKAHEAD].slot,
					      &queue[taken % LOOKAHEAD].key, lane->at.top))
			break;
		take(chains, queue[taken % LOOKAHEAD].slot, lane);
	}

	for (size_t i = taken; i < made; i++)
		ahead -= chain_key_targets(&queue[i % LOOKAHEAD].key);
	chains->targets_hit += ahead - first;
	lane->at.event = ahead;
	lane->at.spent = lane->at.event[-1].outcomes;
	position_go_to(&lane->at, lane->at.event[-1].location);
	if (taken < made)
		*missing = queue[taken % LOOKAHEAD].key;
	return taken < made;
}

__attribute__((target("avx2,bmi,bmi2"))) static bool
follow_avx2(struct chain_cache *chains, struct lane *lane, struct chain_key *missing)
{
	return follow(chains, lane, missing);
}

bool chain_cache_follow(struct chain_cache *chains, struct lane *lane, struct chain_key *missing)
{
	if (!is_at_event(&lane->at))
		return false;
	if (!chains->slots) {
		chains->slots = pages_alloc(chains->slot_count * sizeof(*chains->slots));
		/* An eviction can list a slot a second time. */
		chains->with_hits = g_new(struct chain *, 2 * chains->slot_count + 2);
	}
	return chains->use_avx2 ? follow_avx2(chains, lane, missing)
				: follow(chains, lane, missing);
}

void chain_draft_start(struct chain_draft *draft, const struct chain_key *key,
		       const struct position *at)
{
	*draft = (struct chain_draft){ .chain.key = *key };
	memcpy(&draft->chain.returns, at->top - CHAIN_CALLS, sizeof(calls_t));
}

bool chain_draft_finish(struct chain_draft *draft, const struct position *at)
{
	struct chain *chain = &draft->chain;
	int popped = -draft->lowest, pushed = draft->depth + popped;

	if (draft->spoilt || popped > CHAIN_CALLS || pushed > CHAIN_CALLS ||
	    draft->highest > HIGHEST_DEPTH)
		return false;
	memset(&chain->returns, 0, (CHAIN_CALLS - popped) * sizeof(block_ref_t));
	memcpy(&chain->calls, at->top - pushed, pushed * sizeof(block_ref_t));
	chain->popped = popped;
	chain->depth = draft->depth;
	chain->forgotten = draft->highest - STACK_KEPT;
	return true;
}

void chain_replay_start(struct chain_replay *replay, const struct chain *chain)
{
	const uint64_t *words = chain->key.words;

	replay->targets = chain_key_targets(&chain->key);
	for (unsigned int i = 0; i <= replay->targets; i++) {
		unsigned int target = MIN(i, replay->targets - 1);

		replay->events[i] = (struct branch_event){
			.outcomes = (uint8_t)(words[KEY_ENDS] >> (8 * target)),
			.location = words[target / 2] >> (target % 2 * 32),
		};
	}
	memset(replay->outcomes, 0, sizeof(replay->outcomes));
	memcpy(replay->outcomes, &words[KEY_FIRST_OUTCOMES], FIRST_OUTCOMES / 8);
	memcpy(replay->outcomes + FIRST_OUTCOMES / 8, &words[KEY_REST], sizeof(uint32_t));
	replay->at = (struct position){
		.event = replay->events,
		.outcomes = replay->outcomes,
		.top = replay->stack + STACK_BOTTOM,
	};
	memcpy(replay->at.top - CHAIN_CALLS, &chain->returns, sizeof(calls_t));
	position_go_to(&replay->at, words[KEY_REST] >> 32);
}

void chain_flush(struct chain *chain, struct memo *memo)
{
	struct chain_replay replay;

	if (!chain->hits)
		return;
	chain_replay_start(&replay, chain);
	memo_prefetch_after_targets(memo, replay.events, replay.targets - 1, replay.outcomes);
	while (!chain_replay_is_over(&replay))
		position_apply(&replay.at, memo_take(memo, replay.at.key, chain->hits));
	chain->hits = 0;
}

void chain_cache_flush(struct chain_cache *chains, struct memo *memo)
{
	while (chains->with_hits_count)
		chain_flush(chains->with_hits[--chains->with_hits_count], memo);
}
