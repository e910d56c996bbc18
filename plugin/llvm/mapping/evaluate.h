/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_EVALUATE_H
#define PTCOV_LLVM_MAPPING_EVALUATE_H

#include "llvm/mapping/mapping.h"
#include "llvm/profile/profile.h"

enum evaluation {
	EVALUATION_EXACT,
	EVALUATION_NEGATIVE, /* a difference fell below zero, and is given as zero */
	EVALUATION_TOO_FEW_COUNTERS,
	EVALUATION_CIRCULAR,
};

struct region_counts {
	uint64_t count, false_count;
};

/* Fills in @counts, by region, from @record or, if that is NULL, with zeros. */
enum evaluation function_body_evaluate(const struct function_body *body,
				       const struct profile_record *record,
				       struct region_counts *counts);

#endif /* PTCOV_LLVM_MAPPING_EVALUATE_H */
