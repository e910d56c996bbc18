/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_POINTS_H
#define PTCOV_COVERAGE_POINTS_H

#include "base/array.h"
#include "coverage/coverage.h"

enum point_kind {
	POINT_LINE,
	POINT_FUNCTION,
	POINT_BRANCH,
	POINT_KINDS
};

/* Something that ran or did not: a line, a function or one direction of a branch. */
struct point {
	enum point_kind kind;
	uint32_t line;
	uint64_t count;
	const struct coverage_function *function;
	const struct coverage_branch *branch;
	bool direction;
};

/* A new array of struct point by kind, then position. @file may be NULL. */
GArray *points_of_file(const struct coverage_file *file);

/*
 * Finds the counterpart of @wanted, which comes from another coverage of the same source file, or
 * returns NULL. Seek in order, with *@next starting at 0.
 */
const struct point *points_seek(const GArray *points, size_t *next, const struct point *wanted);

/* How many points of one kind ran. */
struct ratio {
	uint64_t covered, total;
};

static inline void ratio_add(struct ratio *ratio, uint64_t count)
{
	ratio->covered += count > 0;
	ratio->total++;
}

/* These need a total above 0. The text is rounded down, so that only everything is 100%. */
double ratio_percent(struct ratio ratio);
char *ratio_percent_text(struct ratio ratio);

struct summary {
	struct ratio of[POINT_KINDS];
};

void summary_add_file(struct summary *summary, const struct coverage_file *file);
struct summary summary_of_file(const struct coverage_file *file);
struct summary summary_of_coverage(const struct ptcov_coverage *coverage);

/* Whether any point of @file, which may be NULL, ran. */
bool file_ran(const struct coverage_file *file);

/* "lines", "functions" or "branches". */
const char *point_kind_name(enum point_kind kind);

#endif /* PTCOV_COVERAGE_POINTS_H */
