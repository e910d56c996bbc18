/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_SUMMARY_H
#define PTCOV_LLVM_PROFILE_SUMMARY_H

#include "llvm/profile/profile.h"

#define SUMMARY_CUTOFFS 16
#define SUMMARY_SCALE 1000000

/* Laid out as in an indexed profile. Compilers take their thresholds for hot code from it. */
struct profile_summary {
	uint64_t functions, counters;
	uint64_t max_entry_count, max_count, max_internal_count;
	uint64_t total;
	/* The @counters of at least @min_count hold @share / SUMMARY_SCALE of the total. */
	struct summary_cutoff {
		uint64_t share, min_count, counters;
	} cutoffs[SUMMARY_CUTOFFS];
};

/* Sums up either the context-sensitive records or the others. */
void profile_summarise(const struct profile *profile, bool contextual,
		       struct profile_summary *summary);

#endif /* PTCOV_LLVM_PROFILE_SUMMARY_H */
