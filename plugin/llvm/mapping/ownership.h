/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_OWNERSHIP_H
#define PTCOV_LLVM_MAPPING_OWNERSHIP_H

#include "coverage/coverage.h"

#define OWNERSHIP_END UINT32_MAX

/* Lists of indices into one of a file's arrays, in ascending order. */
struct owned_lists {
	uint32_t *first; /* by owner */
	uint32_t *next;	 /* by element */
};

/*
 * llvm-cov adds up a file from its functions, so each line and branch must be in exactly one. It
 * goes to the innermost function around it, else to the one that ended last before it. An owner is
 * an index into the file's functions; the index after the last owns what precedes them all.
 */
struct ownership {
	struct owned_lists lines, branches;
};

void ownership_init(struct ownership *ownership, const struct coverage_file *file);
void ownership_clear(struct ownership *ownership);

#endif /* PTCOV_LLVM_MAPPING_OWNERSHIP_H */
