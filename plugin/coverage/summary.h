/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_SUMMARY_H
#define PTCOV_COVERAGE_SUMMARY_H

#include "coverage/items.h"

/* How many items of one kind ran, and of how many we cannot tell. The rest did not run. */
struct ratio {
	uint64_t covered, unknown, total;
};

static inline void ratio_add(struct ratio *ratio, uint64_t count, bool at_least)
{
	ratio->covered += count > 0;
	ratio->unknown += state_of(count, at_least) == STATE_UNKNOWN;
	ratio->total++;
}

static inline struct ratio ratio_without_unknown(struct ratio ratio)
{
	return (struct ratio){ ratio.covered, 0, ratio.total - ratio.unknown };
}

/* The share that is covered. This needs a total above 0. */
double ratio_percent(struct ratio ratio);

/* The same as new text, or "-" for 0 of 0. It is rounded down, so that only everything is 100%. */
char *ratio_percent_text(struct ratio ratio);

/* How a share is coloured. */
enum grade {
	GRADE_NONE, /* 0 of 0 */
	GRADE_POOR,
	GRADE_FAIR, /* from 75% */
	GRADE_GOOD, /* from 90% */
};

enum grade ratio_grade(struct ratio ratio);

struct summary {
	struct ratio of[ITEM_KINDS];
	uint64_t from_line_table; /* functions whose source could not be used */
	uint64_t unlinked;	  /* functions that are in no binary, and in none of the ratios */
};

void summary_add_file(struct summary *summary, const struct coverage_file *file);
struct summary summary_of_file(const struct coverage_file *file);
struct summary summary_of_coverage(const struct ptcov_coverage *coverage);

static inline bool summary_has_unknown(const struct summary *summary)
{
	return summary->of[ITEM_LINE].unknown || summary->of[ITEM_FUNCTION].unknown ||
	       summary->of[ITEM_BRANCH].unknown;
}

/* Whether anything in @file, which may be NULL, ran. */
bool file_ran(const struct coverage_file *file);

#endif /* PTCOV_COVERAGE_SUMMARY_H */
