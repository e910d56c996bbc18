/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_MERGE_H
#define PTCOV_LLVM_PROFILE_MERGE_H

#include "llvm/profile/sum.h"

/* Profiles to add up. Each list ends with NULL and may itself be NULL. */
struct merge_inputs {
	char **paths;	 /* a directory stands for all the files below it */
	char **weighted; /* WEIGHT,PATH */
	char **lists;	 /* files with one [WEIGHT,]PATH on each line */
	bool skip_unreadable;
	const struct warning_sink *warnings;
};

/* Fails if no profile was read. An empty file, as a crash leaves it, is only warned of. */
struct profile_sum *profile_sum_files(const struct merge_inputs *inputs, GError **error);

struct merge_format {
	bool text;
	bool sparse;	      /* leave out functions that never ran */
	unsigned int version; /* of the indexed format; 0 to follow the inputs */
};

/* The contents of the merged file. */
GString *profile_merge(const struct merge_inputs *inputs, const struct merge_format *format,
		       GError **error);

#endif /* PTCOV_LLVM_PROFILE_MERGE_H */
