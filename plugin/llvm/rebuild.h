/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_REBUILD_H
#define PTCOV_LLVM_REBUILD_H

#include "llvm/llvm.h"
#include "llvm/sum.h"

/*
 * Returns the sum of @ours and the profiles that the instrumented binaries in @trace would have
 * written, and appends their paths to the list *@binaries. Returns NULL if there are none.
 */
struct profile_sum *rebuild_profiles(const struct llvm_trace *trace, const struct profile *ours,
				     char ***binaries);

#endif /* PTCOV_LLVM_REBUILD_H */
