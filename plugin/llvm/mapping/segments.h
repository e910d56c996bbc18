/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_SEGMENTS_H
#define PTCOV_LLVM_MAPPING_SEGMENTS_H

#include "llvm/mapping/mapping.h"

struct counted_region {
	uint64_t start, end, count;
	enum region_kind kind;
	bool is_body;	  /* the first region of a function */
	bool is_in_macro; /* it lies in the definition of a macro that the function uses */
};

/*
 * Appends to @lines, as struct coverage_line, the counts that llvm-cov shows for @regions: those of
 * all functions in one file, which are left sorted and with one region for each span. Fails after
 * *@budget lines, which it counts down.
 */
bool flatten_regions(GArray *regions, unsigned int mapping_version, GArray *lines, size_t *budget);

#endif /* PTCOV_LLVM_MAPPING_SEGMENTS_H */
