/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_OVERLAP_H
#define PTCOV_SLICE_OVERLAP_H

#include "slice/stream.h"

/*
 * Snapshots and samples may repeat trace that came before. If @next continues the stream's last
 * run, which is still there from @from on, returns true and drops from both what would be there
 * twice, or is padding.
 */
bool overlap_remove(struct stream *stream, uint64_t from, struct extent *next);

#endif /* PTCOV_SLICE_OVERLAP_H */
