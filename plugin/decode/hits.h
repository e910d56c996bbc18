/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_HITS_H
#define PTCOV_DECODE_HITS_H

#include "decode/lane.h"

/* The hot loops. Each runs until a lane misses the memo, or clears its home to have a step checked.
 */
struct hit_loops {
	/* Lists the slots that it hits if the memo asks, and then adds targets to any @edges. */
	void (*alone)(struct memo *memo, struct lane *lane, struct edge_table *edges);
	/* Starts with lane number @turn, and returns the number of the one that stopped. */
	unsigned int (*in_turn)(struct memo *memo, struct lane *const *lanes, unsigned int count,
				unsigned int turn);
};

const struct hit_loops *hit_loops(enum decode_vectors vectors);

static inline void lane_prefetch(const struct memo *memo, struct lane *lane)
{
	lane->home = memo_home(memo, lane->at.key);
	__builtin_prefetch(lane->home, 1);
}

#endif /* PTCOV_DECODE_HITS_H */
