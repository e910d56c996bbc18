// SPDX-License-Identifier: GPL-2.0-only
#include "decode/hits.h"

#include "decode/edge_table.h"
#include "decode/scan.h"

#define HOT static inline __attribute__((always_inline))

HOT bool needs_checking(const struct lane *lane, const struct position *at,
			unsigned int takes_target)
{
	return at->top > lane->stack + STACK_SLOTS ||
	       (takes_target == TAKES_DEFERRED_TARGET && !position_follows_deferral(at));
}

/*
 * For code that is large or follows its data. Every step waits for a cache miss and no branch can
 * be predicted, so this has no branches and turns to other lanes while a slot is being fetched.
 */
HOT unsigned int in_turn(struct memo *shared, struct lane *const *lanes, unsigned int count,
			 unsigned int turn)
{
	struct memo memo = *shared;

	for (;; turn = turn + 1 < count ? turn + 1 : 0) {
		struct lane *lane = lanes[turn];
		struct position at = lane->at;
		struct transition *hit = memo_neighbour_if(lane->home, lane->home->key != at.key);
		unsigned int takes_target = hit->takes_target;

		if (G_UNLIKELY(hit->key != at.key))
			break;
		memo.hits++;
		hit->hits += lane->times;
		position_apply(&at, hit);
		lane->at = at;
		lane_prefetch(&memo, lane);
		if (G_UNLIKELY(needs_checking(lane, &at, takes_target))) {
			lane->home = NULL;
			break;
		}
	}
	shared->hits = memo.hits;
	return turn;
}

/*
 * For code that is small and full of indirect branches. Once the CPU has learnt which transitions
 * take a target, it runs ahead to the next without waiting for the memo.
 */
HOT void alone(struct memo *shared, struct lane *lane, struct edge_table *edges, bool listed)
{
	struct memo memo = *shared;
	struct position at = lane->at;
	const int32_t times = lane->times;

	for (;;) {
		struct transition *hit = memo_home(&memo, at.key);
		unsigned int takes_target;

		if (G_UNLIKELY(hit->key != at.key)) {
			hit = memo_neighbour_if(hit, true);
			if (hit->key != at.key)
				break;
		}
		if (listed) {
			memo.with_hits[memo.with_hits_count] = hit;
			memo.with_hits_count += !hit->hits;
			if (edges && hit->takes_target)
				edge_table_add(edges, hit->stack[hit->depth], at.event->location,
					       times);
		}
		memo.hits++;
		hit->hits += times;
		takes_target = hit->takes_target;
		if (G_LIKELY(takes_target == TAKES_TARGET)) {
			position_apply_calls(&at, hit);
			at.spent = at.event->outcomes;
			position_go_to(&at, at.event++->location);
		} else if (G_LIKELY(takes_target == TAKES_NO_TARGET)) {
			position_apply_calls(&at, hit);
			at.spent += hit->spent;
			position_go_to(&at, *at.top);
		} else {
			position_apply(&at, hit);
		}
		if (G_UNLIKELY(needs_checking(lane, &at, takes_target))) {
			lane->home = NULL;
			break;
		}
	}
	lane->at = at;
	shared->hits = memo.hits;
	shared->with_hits_count = memo.with_hits_count;
}

/* The same source, compiled for each instruction set. */
#define DEFINE_LOOPS(name, attributes)                                                             \
	attributes static void name##_alone(struct memo *memo, struct lane *lane,                  \
					    struct edge_table *edges)                              \
	{                                                                                          \
		if (memo->with_hits)                                                               \
			alone(memo, lane, edges, true);                                            \
		else                                                                               \
			alone(memo, lane, NULL, false);                                            \
	}                                                                                          \
	attributes static unsigned int name##_in_turn(struct memo *memo,                           \
						      struct lane *const *lanes,                   \
						      unsigned int count, unsigned int turn)       \
	{                                                                                          \
		return in_turn(memo, lanes, count, turn);                                          \
	}                                                                                          \
	static const struct hit_loops name = { name##_alone, name##_in_turn }

DEFINE_LOOPS(portable, __attribute__((noinline)));
DEFINE_LOOPS(bmi2, __attribute__((target("bmi,bmi2"))));

const struct hit_loops *hit_loops(enum decode_vectors vectors)
{
	return vectors != VECTORS_NONE && cpu_has_avx2_and_bmi2() ? &bmi2 : &portable;
}
