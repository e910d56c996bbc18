/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_SUM_H
#define PTCOV_LLVM_PROFILE_SUM_H

#include "llvm/profile/profile.h"

/* Adds up profiles as llvm-profdata does: function by function, where name and hash are equal. */
struct profile_sum;

struct profile_sum *profile_sum_new(const struct warning_sink *warnings);
void profile_sum_free(struct profile_sum *sum);
DEFINE_AUTO(profile_sum, profile_sum_free)

/* Fails, adding nothing, if the counters of @profile mean something else than those so far. */
bool profile_sum_add(struct profile_sum *sum, const struct profile *profile, uint64_t weight,
		     const char *path, GError **error);

/* The sum so far of one function, or NULL. */
struct profile_record *profile_sum_find(const struct profile_sum *sum,
					const struct profile_name *name, uint64_t hash);

/*
 * Ends the adding. Returns the sum, which @sum still owns, ready to be written. Its version is the
 * oldest that says all that the LLVM of the inputs can read.
 */
struct profile *profile_sum_finish(struct profile_sum *sum);

#endif /* PTCOV_LLVM_PROFILE_SUM_H */
