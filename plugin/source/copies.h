/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_COPIES_H
#define PTCOV_SOURCE_COPIES_H

#include "source/piece.h"

/*
 * An optimiser scatters a statement over many blocks, and copies it. One execution may pass several
 * of those blocks, but only such as lead to each other. So the counts of blocks that do not lead to
 * each other add up, and the largest such sum is the least number of executions that explains all.
 *
 * Adds those sums, as groups, for @runs: a struct run in each block, in any order.
 */
void builder_add_copies(struct piece_builder *builder, GArray *runs);

/* Keeps only those of such @runs that no other leads to. */
void copies_keep_earliest(const struct body *body, GArray *runs);

#endif /* PTCOV_SOURCE_COPIES_H */
