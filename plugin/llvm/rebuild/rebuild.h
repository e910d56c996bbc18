/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_REBUILD_REBUILD_H
#define PTCOV_LLVM_REBUILD_REBUILD_H

#include "counts/counts.h"
#include "image/store.h"
#include "llvm/profile/sum.h"

/*
 * A binary built with -fprofile-instr-generate writes its profile only when it exits cleanly. This
 * folder rebuilds that profile from instruction counts: instrumented.c finds the counters in the
 * binary, and increments.c finds the instructions that add to each.
 */

/* What was traced. */
struct llvm_trace {
	const struct ptcov_counts *counts;
	struct image_store *store;
	const struct warning_sink *warnings;
};

/*
 * Returns the sum of @ours and the profiles that the instrumented binaries in @trace would have
 * written, and appends their paths to the list *@binaries. Returns NULL if there are none.
 */
struct profile_sum *rebuild_profiles(const struct llvm_trace *trace, const struct profile *ours,
				     char ***binaries);

#endif /* PTCOV_LLVM_REBUILD_REBUILD_H */
