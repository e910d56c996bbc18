/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_FORMAT_H
#define PTCOV_LLVM_MAPPING_FORMAT_H

#include "llvm/profile/format.h"

/* The constants of LLVM's coverage mapping format, for its reader and its writer. */

#define SECTION_NAMES "__llvm_prf_names"
#define SECTION_RECORDS "__llvm_prf_data"
#define SECTION_COUNTERS "__llvm_prf_cnts"
#define SECTION_FILES "__llvm_covmap"
#define SECTION_FUNCTIONS "__llvm_covfun"

/* The version field of a coverage mapping, by what each value added. */
enum mapping_version {
	MAPPING_OLDEST = 3,
	MAPPING_COMPILATION_DIRECTORY = 5,
	MAPPING_MCDC = 6,
	MAPPING_NEWEST = MAPPING_MCDC,
};

/* The low bits of an encoded counter. The rest is an index. */
#define COUNTER_TAG_BITS 2
#define COUNTER_TAG(counter) ((counter) & ((1U << COUNTER_TAG_BITS) - 1))
#define COUNTER_INDEX(counter) ((counter) >> COUNTER_TAG_BITS)
enum counter_tag {
	COUNTER_ZERO,
	COUNTER_PLAIN,
	COUNTER_DIFFERENCE,
	COUNTER_SUM,
};

/* A region that does not start with a counter has its kind above the tag and this bit. */
#define REGION_EXPANSION_BIT (1U << COUNTER_TAG_BITS)
#define REGION_KIND_SHIFT (COUNTER_TAG_BITS + 1)
#define REGION_GAP_BIT (1U << 31) /* in the end column */
enum region_kind {
	REGION_CODE,
	REGION_EXPANSION,
	REGION_SKIPPED,
	REGION_GAP,
	REGION_BRANCH,
	REGION_MCDC_DECISION,
	REGION_MCDC_BRANCH,
};

#endif /* PTCOV_LLVM_MAPPING_FORMAT_H */
