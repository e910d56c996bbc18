// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/hits.h"

#include "decode/engine/edge_table.h"
#include "decode/scan/scan.h"

#define HOT static inline __attribute__((always_inline))

/* So many transitions cannot use up the slack of a return stack. */
#define STEPS_BETWEEN_CHECKS (STACK_SLACK / (MOST_PUSHES + 1) - 1)

/* Returns whether the key is in the other slot of the line, and if so brings it home. */
static bool swap_home(struct transition *home, uint64_t key)
{
	struct transition *other = memo_neighbour_if(home, true), displaced = *home;

	if (other->key != key)
		return false;
	*home = *other;
	*other = displaced;
	return true;
}

/* A walk would start with a cache miss, or with two. Other lanes can work in the meantime. */
static bool waits_for_graph(const struct graph *graph, struct lane *lane)
{
	block_ref_t start = lane->at.key >> 32;

	if (lane->waits == WAITING_FOR_BLOCKS) {
		lane->waits = NOT_WAITING;
		return false;
	}
	if (lane->waits == NOT_WAITING && start >= FIRST_LOCATION) {
		graph_prefetch_index(graph, start);
		lane->waits = WAITING_FOR_INDEX;
	} else {
		graph_prefetch_blocks(graph, start);
		lane->waits = WAITING_FOR_BLOCKS;
	}
	return true;
}

/*
 * Each step waits for a cache miss, and which way it ends is as hard to predict as the traced
 * program. So this has no branch on it, and turns to other lanes while a slot is being fetched.
 */
HOT unsigned int in_turn(const struct memo *shared, struct lane *const *lanes, unsigned int count,
			 unsigned int first)
{
	const struct memo memo = { .slots = shared->slots, .offset_mask = shared->offset_mask };
	struct lane *const *turn = lanes + first, *const *end = lanes + count;

	for (int steps = 0; steps < STEPS_BETWEEN_CHECKS; steps++, turn = lanes) {
		for (; turn < end; turn++) {
			struct lane *lane = *turn;
			struct transition *hit = lane->home;
			unsigned int takes_target;

			if (G_UNLIKELY(hit->key != lane->at.key) && !swap_home(hit, lane->at.key)) {
				if (waits_for_graph(shared->graph, lane))
					continue;
				return turn - lanes;
			}
			hit->hits++;
			takes_target = hit->takes_target;
			position_apply(&lane->at, hit);
			lane_prefetch(&memo, lane);
			if (G_UNLIKELY(takes_target == TAKES_DEFERRED_TARGET) &&
			    !position_follows_deferral(&lane->at)) {
				lane->home = NULL;
				return turn - lanes;
			}
		}
	}
	return count;
}

/*
 * A single lane has nothing to turn to, and gains from branching instead: where the CPU predicts
 * that a transition takes a target, it runs ahead without waiting for the memo.
 */
HOT unsigned int alone(struct memo *shared, struct lane *lane, struct edge_table *edges,
		       bool listed)
{
	struct memo memo = *shared;
	struct position at = lane->at;
	const int32_t times = lane->times;
	int steps = STEPS_BETWEEN_CHECKS;

	for (; steps; steps--) {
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
				edge_table_add(edges, hit->next, at.event->location, times);
		}
		hit->hits += times;
		takes_target = hit->takes_target;
		if (G_LIKELY(takes_target == TAKES_TARGET)) {
			position_apply_calls(&at, hit);
			at.spent = at.event->outcomes;
			position_go_to(&at, at.event++->location);
			if (at.event == lane->pause_at)
				steps = 1;
		} else if (G_LIKELY(takes_target == TAKES_NO_TARGET)) {
			at.spent += hit->spent;
			position_go_to(&at, position_next(&at, hit));
			position_apply_calls(&at, hit);
		} else {
			position_apply(&at, hit);
			if (!position_follows_deferral(&at)) {
				lane->home = NULL;
				break;
			}
		}
	}
	lane->at = at;
	shared->with_hits_count = memo.with_hits_count;
	return !steps;
}

HOT unsigned int run_hits(struct memo *memo, struct lane *const *lanes, unsigned int count,
			  unsigned int first, struct edge_table *edges)
{
	if (memo->with_hits)
		return alone(memo, lanes[0], edges, true);
	return count == 1 ? alone(memo, lanes[0], NULL, false) : in_turn(memo, lanes, count, first);
}

static unsigned int run_hits_portable(struct memo *memo, struct lane *const *lanes,
				      unsigned int count, unsigned int first,
				      struct edge_table *edges)
{
	return run_hits(memo, lanes, count, first, edges);
}

__attribute__((target("bmi,bmi2"))) static unsigned int
run_hits_bmi2(struct memo *memo, struct lane *const *lanes, unsigned int count, unsigned int first,
	      struct edge_table *edges)
{
	return run_hits(memo, lanes, count, first, edges);
}

hit_loop *hit_loop_for(enum decode_vectors vectors)
{
	return vectors != VECTORS_NONE && cpu_has_avx2_and_bmi2() ? run_hits_bmi2
								  : run_hits_portable;
}
