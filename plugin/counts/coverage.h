/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_COVERAGE_H
#define PTCOV_COUNTS_COVERAGE_H

#include "base/auto.h"

#include <stdbool.h>
#include <stdint.h>

/* A line that has code and was watched. Other lines are absent, never 0. */
struct coverage_line {
	uint32_t line; /* from 1 */
	uint64_t count;
};

struct coverage_function {
	char *name; /* the linkage name */
	uint32_t line, end_line;
	uint64_t count; /* entries, inlined instances included */
};

struct coverage_branch {
	uint32_t line;
	uint32_t column;  /* 0 if unknown */
	uint32_t ordinal; /* among the branches at this line and column */
	uint64_t true_count, false_count;
	bool source_sense; /* otherwise the order of the two counts is only the machine's */
};

/*
 * The arrays are sorted by position, then name, and hold each key once. Which keys they hold
 * depends on the binaries and on what was watched, not on what ran, unless traced and imported
 * counts meet. Instances of a template are separate functions that share their lines.
 */
struct coverage_file {
	char *path;	   /* normalised */
	GArray *lines;	   /* struct coverage_line */
	GArray *functions; /* struct coverage_function */
	GArray *branches;  /* struct coverage_branch */
};

/* Counts by source position: what every report and export shows. */
struct ptcov_coverage {
	GPtrArray *files; /* struct coverage_file, by path */
	GHashTable *files_by_path;
};

struct ptcov_coverage *coverage_new(void);
void coverage_free(struct ptcov_coverage *coverage);
DEFINE_AUTO(ptcov_coverage, coverage_free)

/* Finds or adds a file. Append to its arrays in any order, then call coverage_settle(). */
struct coverage_file *coverage_file(struct ptcov_coverage *coverage, const char *path);

/* Appends copies of the lines, functions and branches of @from. */
void coverage_file_append(struct coverage_file *file, const struct coverage_file *from);

/* Sorts everything, adds up entries with equal keys and drops empty files. */
void coverage_settle(struct ptcov_coverage *coverage);

/* Adds @other by source position. The result is settled. */
void coverage_merge(struct ptcov_coverage *coverage, const struct ptcov_coverage *other);

/* These read a settled coverage. The first two return NULL for what it lacks. */
const struct coverage_file *coverage_find(const struct ptcov_coverage *coverage, const char *path);
const struct coverage_line *coverage_line_at(const struct coverage_file *file, uint32_t line);

/* The index of the first of @file's lines at or after @line. */
size_t first_line_from(const struct coverage_file *file, uint64_t line);

static inline uint32_t line_number_at(const struct coverage_file *file, size_t index)
{
	return g_array_index(file->lines, struct coverage_line, index).line;
}

#endif /* PTCOV_COUNTS_COVERAGE_H */
