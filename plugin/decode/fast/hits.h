/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_HITS_H
#define PTCOV_DECODE_FAST_HITS_H

#include "decode/fast/lane.h"

/*
 * The hot loop. It takes transitions from the memo for @count lanes, starting with number @first.
 * Returns the number of a lane that has missed or, if its home is NULL, met an impossible deferral;
 * or @count when it is time to see to the return stacks, or to pause.
 *
 * Only a single lane can take counts back, list its hits or add its targets to @edges.
 */
typedef unsigned int hit_loop(struct memo *memo, struct lane *const *lanes, unsigned int count,
			      unsigned int first, struct edge_table *edges);

hit_loop *hit_loop_for(enum decode_vectors vectors);

static inline void lane_prefetch(const struct memo *memo, struct lane *lane)
{
	lane->home = memo_home(memo, lane->at.key);
	__builtin_prefetch(lane->home, 1);
}

#endif /* PTCOV_DECODE_FAST_HITS_H */
