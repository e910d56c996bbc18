// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hot loop for logs with few indirect branches. Each key depends on the last look-up, which
 * misses the CPU's cache, and how a transition ends is as hard to predict as the traced program. So
 * this works on eight logs at once without a branch, and four such groups take turns, which gives
 * the slots of each the time to arrive. It does what position_apply() and key_outcomes() do.
 *
 * AVX2's gathers are slower than single loads on most CPUs that have Intel PT, and are not used.
 */
#include "decode/fast/lanes.h"

#include "decode/engine/vector.h"

typedef uint32_t unsigned_lanes_t __attribute__((vector_size(sizeof(lanes_t))));

/* The four words of a struct transition, and the places of their members. */
enum {
	START,
	OUTCOMES,
	NEXT,
	CALL
};
enum {
	SPENT_BIT = 16,
	HITS_BIT = 20
};
enum {
	IS_DEFERRED_BIT = 28,
	CALLS_BIT,
	RETURNS_BIT,
	TAKES_TARGET_BIT
};

typedef uint32_t __attribute__((may_alias)) word_t;

#define ENTRY ((int)sizeof(block_ref_t)) /* of a return stack */

static struct lane_group *group_of(struct lanes *lanes, unsigned int number)
{
	return &lanes->groups[number / GROUP_LANES];
}

static int32_t stack_offset(const struct lanes *lanes, unsigned int number)
{
	return (const char *)lanes->lane[number].stack - (const char *)lanes;
}

/* A lane that does not run goes through the motions, and always misses. */
static inline __attribute__((always_inline)) void park(struct lanes *lanes, unsigned int number)
{
	static const struct branch_event nothing[2];
	struct lane_group *group = group_of(lanes, number);
	const unsigned int i = number % GROUP_LANES;

	group->event[i] = nothing + 1;
	group->outcomes[i] = (const uint8_t *)nothing;
	group->start[i] = NOWHERE;
	group->spent[i] = group->byte[i] = group->took_target[i] = 0;
	lanes->running &= ~(1u << number);
	lanes->missed &= ~(1u << number);
}

void lanes_init(struct lanes *lanes)
{
	for (unsigned int number = 0; number < LANES; number++) {
		struct lane_group *group = group_of(lanes, number);
		const unsigned int i = number % GROUP_LANES;

		group->top[i] = stack_offset(lanes, number);
		group->ceiling[i] = group->top[i] + STACK_CEILING * ENTRY;
		group->key_outcomes[i] = 1;
		park(lanes, number);
	}
}

static inline void find_home(struct lane_group *group, unsigned int i, const struct memo *memo)
{
	const struct transition *home = memo_home(memo, group->start[i], group->key_outcomes[i]);

	group->home[i] = (const char *)home - (const char *)memo->slots;
	__builtin_prefetch(home, 1);
}

static void find_all_homes(struct lanes *lanes, const struct memo *memo)
{
	lanes->hash_shift = memo->hash_shift;
	for (unsigned int number = 0; number < LANES; number++)
		find_home(group_of(lanes, number), number % GROUP_LANES, memo);
}

void lanes_enter(struct lanes *lanes, const struct memo *memo, unsigned int number)
{
	struct lane_group *group = group_of(lanes, number);
	const unsigned int i = number % GROUP_LANES;
	const struct lane *lane = &lanes->lane[number];
	const struct position at = lane->at;

	group->start[i] = at.start;
	group->key_outcomes[i] = lane_key_outcomes(lane);
	find_home(group, i, memo);
	group->spent[i] = at.spent;
	group->byte[i] = at.spent / 8;
	group->top[i] = stack_offset(lanes, number) + at.top * ENTRY;
	group->floor[i] = stack_offset(lanes, number) + at.floor * ENTRY;
	group->event[i] = at.event;
	group->outcomes[i] = lane->log->outcomes;
	lanes->running |= 1u << number;
}

/* This is in line, since gcc would call it from AVX2 code without a vzeroupper. */
static inline __attribute__((always_inline)) void leave(struct lanes *lanes, unsigned int number)
{
	const struct lane_group *group = group_of(lanes, number);
	const unsigned int i = number % GROUP_LANES;

	lanes->lane[number].at = (struct position){
		.event = group->event[i],
		.spent = group->spent[i],
		.start = group->took_target[i] ? group->event[i][-1].location
					       : (block_ref_t)group->start[i],
		.top = (group->top[i] - stack_offset(lanes, number)) / ENTRY,
		.floor = (group->floor[i] - stack_offset(lanes, number)) / ENTRY,
	};
	park(lanes, number);
}

void lanes_leave(struct lanes *lanes, unsigned int number)
{
	leave(lanes, number);
}

#define ALL(number)                                                                                \
	{                                                                                          \
		number, number, number, number, number, number, number, number                     \
	}

/* gcc would build each constant anew in every turn, so the loop gets a pointer to these. */
static const struct constants {
	lanes_t key_and_flags, ref, spent, entry, depth, event;
	lanes_t one, seven, key_outcomes, no_target, outcomes, start_factor, outcomes_factor;
} constants = {
	.key_and_flags = ALL(-(MOST_HITS << HITS_BIT) | UINT16_MAX),
	.ref = ALL(FIRST_LOCATION - 1),
	.spent = ALL((1 << (HITS_BIT - SPENT_BIT)) - 1),
	.entry = ALL(ENTRY),
	.depth = ALL(RETURN_STACK_DEPTH * ENTRY),
	.event = ALL(sizeof(struct branch_event)),
	.one = ALL(1),
	.seven = ALL(7),
	.key_outcomes = ALL(KEY_OUTCOMES),
	.no_target = ALL(KEY_NO_TARGET),
	.outcomes = ALL(INT32_MAX),
	.start_factor = ALL((int32_t)START_FACTOR),
	.outcomes_factor = ALL((int32_t)OUTCOMES_FACTOR),
};

/* Reads one lane's number from memory, which is cheaper than taking it out of a register. */
VECTOR size_t of_lane(const lanes_t *numbers, int i)
{
	return ((const volatile word_t *)numbers)[i];
}

VECTOR word_t *home_of(const struct lane_group *group, char *slots, int i)
{
	return (word_t *)(slots + of_lane(&group->home, i));
}

/* A condition is all ones in the lanes where it holds. */
VECTOR lanes_t bit_is_set(lanes_t words, int bit)
{
	return words << (31 - bit) >> 31;
}

VECTOR lanes_t pick(lanes_t condition, lanes_t if_true, lanes_t if_false)
{
	return (lanes_t)_mm256_blendv_ps((__m256)if_false, (__m256)if_true, (__m256)condition);
}

/* What the lanes find at home. */
struct found {
	lanes_t words[4]; /* of the transitions */
	lanes_t caller;	  /* from the top of the return stack */
};

/* This also counts a hit and stores the call above each stack, as if no lane missed. */
VECTOR struct found visit_homes(struct lanes *lanes, const struct lane_group *group, char *slots)
{
	__m256i callers[GROUP_LANES], rows[4], low[2], high[2];

#pragma GCC unroll 4
	for (int i = 0; i < 4; i++) {
		const word_t *homes[2] = { home_of(group, slots, i), home_of(group, slots, i + 4) };

		rows[i] = _mm256_loadu2_m128i((const void *)homes[1], (const void *)homes[0]);
#pragma GCC unroll 2
		for (int half = 0; half < 2; half++) {
			word_t *top =
				(word_t *)((char *)lanes + of_lane(&group->top, i + 4 * half));

			callers[i + 4 * half] = load_word(top);
			top[1] = homes[half][CALL];
		}
	}
#pragma GCC unroll 8
	for (int i = 0; i < GROUP_LANES; i++)
		home_of(group, slots, i)[OUTCOMES] += 1 << HITS_BIT;

#pragma GCC unroll 2
	for (size_t i = 0; i < 2; i++) {
		low[i] = _mm256_unpacklo_epi32(rows[2 * i], rows[2 * i + 1]);
		high[i] = _mm256_unpackhi_epi32(rows[2 * i], rows[2 * i + 1]);
	}
	return (struct found){ { (lanes_t)_mm256_unpacklo_epi64(low[0], low[1]),
				 (lanes_t)_mm256_unpackhi_epi64(low[0], low[1]),
				 (lanes_t)_mm256_unpacklo_epi64(high[0], high[1]),
				 (lanes_t)_mm256_unpackhi_epi64(high[0], high[1]) },
			       (lanes_t)join_words(callers) };
}

/* The lanes whose next target cannot have been deferred behind the outcomes after @spent. */
VECTOR lanes_t not_deferrable(const struct lane_group *group, lanes_t spent)
{
	__m256i next[GROUP_LANES], last[GROUP_LANES];
	lanes_t outcomes, before;

#pragma GCC unroll 8
	for (int i = 0; i < GROUP_LANES; i++) {
		next[i] = load_word(group->event[i]);
		last[i] = load_word(group->event[i] - 1);
	}
	outcomes = (lanes_t)join_words(next) & INT32_MAX;
	before = (lanes_t)join_words(last) & INT32_MAX;
	return (outcomes - spent > LONGEST_DEFERRAL) | ((spent < before) & (outcomes != before));
}

VECTOR void step_events(struct lane_group *group, lanes_t bytes)
{
	__m256i *events = (__m256i *)group->event;

	events[0] += _mm256_cvtepu32_epi64(_mm256_castsi256_si128((__m256i)bytes));
	events[1] += _mm256_cvtepu32_epi64(_mm256_extracti128_si256((__m256i)bytes, 1));
}

/* Moves on the lanes that hit. Returns the set of the others. */
VECTOR unsigned int take_hits(struct lanes *lanes, struct lane_group *group, char *slots,
			      const struct constants *all)
{
	const struct found found = visit_homes(lanes, group, slots);
	const lanes_t top = group->top, has_caller = top > group->floor;
	const lanes_t spends = found.words[OUTCOMES] >> SPENT_BIT & all->spent;
	lanes_t hit = (found.words[START] == group->start) & (top < group->ceiling) &
		      ((found.words[OUTCOMES] & all->key_and_flags) == group->key_outcomes);
	lanes_t is_deferred = hit & found.words[NEXT] << (31 - IS_DEFERRED_BIT);
	lanes_t effect, returns, pushes, peak;

	if (G_UNLIKELY(signs_of((__m256i)is_deferred)))
		hit &= ~(not_deferrable(group, group->spent + spends) & is_deferred >> 31);
	effect = found.words[NEXT] & hit;
	returns = bit_is_set(effect, RETURNS_BIT);
	pushes = ((found.words[CALL] & all->ref) > 0) & hit;
	peak = top + (bit_is_set(effect, CALLS_BIT) & all->entry);

	group->start = pick(returns, found.caller & all->ref & has_caller,
			    pick(hit, found.words[NEXT] & all->ref, group->start));
	group->took_target = bit_is_set(effect, TAKES_TARGET_BIT);
	group->floor =
		(lanes_t)_mm256_max_epi32((__m256i)group->floor, (__m256i)(peak - all->depth));
	group->top = top + ((returns & has_caller) - pushes) * ENTRY;
	group->spent += spends & hit;
	group->byte = group->spent >> 3;
	step_events(group, group->took_target & all->event);
	return signs_of((__m256i)hit) ^ 0xff;
}

VECTOR void make_keys(struct lane_group *group, unsigned int hash_shift,
		      const struct constants *all)
{
	const void *between[GROUP_LANES];
	__m256i words[GROUP_LANES];
	lanes_t next, stop, ahead;
	struct pairs pairs;

	/* The location of the last event lies just before the outcomes of the next. */
#pragma GCC unroll 8
	for (int i = 0; i < GROUP_LANES; i++) {
		between[i] = &group->event[i][-1].location;
		words[i] = load_word(group->outcomes[i] + of_lane(&group->byte, i));
	}
	pairs = load_pairs(between);
	next = (lanes_t)second_words(pairs);
	ahead = (lanes_t)join_words(words) >> (group->spent & all->seven);
	stop = all->one << (lanes_t)_mm256_min_epu32(
		       (__m256i)((next & all->outcomes) - group->spent),
		       (__m256i)all->key_outcomes);

	group->start = pick(group->took_target, (lanes_t)first_words(pairs), group->start);
	group->key_outcomes = (next >> 16 & all->no_target) | stop | (ahead & (stop - all->one));
	group->home =
		(lanes_t)(((unsigned_lanes_t)group->start * (unsigned_lanes_t)all->start_factor +
			   (unsigned_lanes_t)group->key_outcomes *
				   (unsigned_lanes_t)all->outcomes_factor) >>
			  hash_shift) *
		(int)sizeof(struct transition);
}

/*
 * Puts the transition that a lane has missed at its home. Returns false if more is needed. It must
 * be called just before the lane's turn, or two lanes could take one home from each other for ever.
 */
static inline bool fetch(struct lanes *lanes, struct memo *memo, unsigned int number)
{
	const struct lane_group *group = group_of(lanes, number);
	const unsigned int i = number % GROUP_LANES;
	const struct transition *transition;

	lanes->missed &= ~(1u << number);
	if (group->start[i] == NOWHERE || group->key_outcomes[i] == KEY_END_OF_RUN ||
	    group->top[i] >= group->ceiling[i])
		return false;
	transition = memo_fetch(memo, group->start[i], group->key_outcomes[i]);
	return transition && !transition->is_deferred;
}

VECTOR void take_turn(struct lanes *lanes, const struct memo *memo, unsigned int turn,
		      const struct constants *all)
{
	struct lane_group *group = &lanes->groups[turn];
	struct lane_group *opposite = &lanes->groups[(turn + GROUPS / 2) % GROUPS];
	char *const slots = (char *)memo->slots;
	unsigned int missed;

	/* Each of these is a long row of dependent instructions, so they are on different groups.
	 */
	make_keys(opposite, memo->hash_shift, all);
	missed = take_hits(lanes, group, slots, all);
#pragma GCC unroll 8
	for (int i = 0; i < GROUP_LANES; i++)
		__builtin_prefetch(home_of(opposite, slots, i), 1);

	lanes->missed |= missed << turn * GROUP_LANES & lanes->running;
	for (; G_UNLIKELY(missed); missed &= missed - 1) {
		const unsigned int i = _tzcnt_u32(missed);

		home_of(group, slots, i)[OUTCOMES] -= 1 << HITS_BIT;
		graph_prefetch(memo->graph, of_lane(&group->start, i));
		if (of_lane(&group->key_outcomes, i) == KEY_END_OF_RUN &&
		    lanes->missed >> (turn * GROUP_LANES + i) & 1)
			lane_prefetch_end(&lanes->lane[turn * GROUP_LANES + i], memo->graph,
					  group->start[i], group->event[i]);
	}
}

WITH_AVX2 unsigned int lanes_run(struct lanes *lanes, struct memo *memo)
{
	const struct constants *all = &constants;

	__asm__("" : "+r"(all));
	for (unsigned int turn = lanes->turn;; turn = (turn + 1) % GROUPS) {
		while ((uint8_t)(lanes->missed >> turn * GROUP_LANES)) {
			unsigned int number = turn * GROUP_LANES +
					      _tzcnt_u32(lanes->missed >> turn * GROUP_LANES);

			if (!fetch(lanes, memo, number)) {
				lanes->turn = turn;
				leave(lanes, number);
				return number;
			}
		}
		if (G_UNLIKELY(lanes->hash_shift != memo->hash_shift))
			find_all_homes(lanes, memo);
		take_turn(lanes, memo, turn, all);
	}
}
