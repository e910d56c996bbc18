/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_LAYOUT_H
#define PTCOV_LLVM_LAYOUT_H

/* The constants of LLVM's formats that a reader and a writer share. */

#define INDEXED_MAGIC 0x8169666f72706cffULL
#define RAW_MAGIC_64 0xff6c70726f667281ULL
#define RAW_MAGIC_32 0xff6c70726f665281ULL

/* Ours: opens the binary ids in a version that has no place for them. Reads "ptcovids". */
#define INDEXED_IDS_MARK 0x736469766f637470ULL

#define SUMMARY_FIELDS 6

#define TEXT_UNKNOWN_TARGET "** External Symbol **"

#define SECTION_NAMES "__llvm_prf_names"
#define SECTION_RECORDS "__llvm_prf_data"
#define SECTION_COUNTERS "__llvm_prf_cnts"
#define SECTION_FILES "__llvm_covmap"
#define SECTION_FUNCTIONS "__llvm_covfun"

#define NAME_SEPARATOR '\x01'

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

#endif /* PTCOV_LLVM_LAYOUT_H */
