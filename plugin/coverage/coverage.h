/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_COVERAGE_H
#define PTCOV_COVERAGE_COVERAGE_H

#include "base/util.h"
#include "coverage/completeness.h"

#include <stdbool.h>
#include <stdint.h>

/*
 * The coverage model: counts by source position. source/ makes it from counts and import/ from
 * other tools' files; every report and export reads it. It knows nothing of addresses or binaries.
 *
 * Each count has a flag, @at_least, which is set when the evidence gives only a lower bound. That
 * makes three states: a count above 0 ran, an exact 0 did not run, and of "at least 0" we cannot
 * tell. Counts add up, and the sum is exact only if all of its parts are.
 */

enum coverage_state {
	STATE_RAN,
	STATE_MISSED,
	STATE_UNKNOWN,
};

static inline enum coverage_state state_of(uint64_t count, bool at_least)
{
	if (count)
		return STATE_RAN;
	return at_least ? STATE_UNKNOWN : STATE_MISSED;
}

static inline bool is_unknown_count(uint64_t count, bool at_least)
{
	return state_of(count, at_least) == STATE_UNKNOWN;
}

/* A stretch of source text. Lines and columns count from 1, and the end is exclusive. */
struct source_span {
	uint32_t line, column;
	uint32_t end_line, end_column;
};

static inline bool span_ends_within(const struct source_span *span, const struct source_span *outer)
{
	return span->end_line != outer->end_line ? span->end_line < outer->end_line
						 : span->end_column <= outer->end_column;
}

/* A line that has code. Other lines are absent, never 0. */
struct coverage_line {
	uint32_t line; /* from 1 */
	bool at_least;
	uint64_t count;
};

struct coverage_function {
	char *name; /* the linkage name */
	uint32_t line, end_line;
	uint64_t count; /* entries, inlined instances included */
	bool at_least;
	/* Its source could not be used, so it has the line table's lines and no regions. */
	bool from_line_table;
};

/*
 * Source text with one count, as in clang's coverage. Regions nest, and the innermost one counts.
 * A gap is the text between two statements. It only gives a count to the lines that begin in it.
 */
struct coverage_region {
	struct source_span span;
	uint64_t count;
	bool at_least;
	bool is_gap;
	bool is_body; /* the outermost region of a function */
};

/* A condition of the source, with how often it was true and how often false. */
struct coverage_branch {
	uint32_t line;
	uint32_t column;	       /* 0 if unknown */
	uint32_t end_line, end_column; /* 0 if unknown */
	uint32_t ordinal;	       /* among the branches at this line and column */
	uint64_t true_count, false_count;
	bool true_at_least, false_at_least;
	bool source_sense; /* false only from a tracefile, which does not say which is true */
};

/* A function of the source that is in no binary: the compiler or the linker left it out. */
struct coverage_unlinked {
	char *name; /* as the source spells it */
	uint32_t line, end_line;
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
	GArray *regions;   /* struct coverage_region; of two that start together, the outer first */
	GArray *unlinked;  /* struct coverage_unlinked; they are in no total */
};

struct ptcov_coverage {
	GPtrArray *files; /* struct coverage_file, by path */
	GHashTable *files_by_path;
	struct completeness completeness;
};

struct ptcov_coverage *coverage_new(void);
void coverage_free(struct ptcov_coverage *coverage);
DEFINE_AUTO(ptcov_coverage, coverage_free)

/* Finds or adds a file. Append to its arrays in any order, then call coverage_settle(). */
struct coverage_file *coverage_file(struct ptcov_coverage *coverage, const char *path);

/* Moves the files of @coverage into a new coverage, and leaves its completeness. */
struct ptcov_coverage *coverage_take_files(struct ptcov_coverage *coverage);

/* Appends copies of all that @from holds. */
void coverage_file_append(struct coverage_file *file, const struct coverage_file *from);

/* Sorts everything, adds up entries with equal keys and drops empty files. */
void coverage_settle(struct ptcov_coverage *coverage);

/*
 * For formats that cannot say "cannot tell": drops such lines and functions, the branches of which
 * neither outcome is known, and the files that are then empty. The result is settled.
 */
void coverage_drop_unknown(struct ptcov_coverage *coverage);

/* Sets every count to an exact 0. */
void coverage_zero(struct ptcov_coverage *coverage);

/* Adds @other by source position. The result is settled. */
void coverage_merge(struct ptcov_coverage *coverage, const struct ptcov_coverage *other);

/* These read a settled coverage. The first two return NULL for what it lacks. */
const struct coverage_file *coverage_find(const struct ptcov_coverage *coverage, const char *path);
const struct coverage_line *coverage_line_at(const struct coverage_file *file, uint32_t line);

/* The index of the first of @file's lines at or after @line. */
size_t first_line_from(const struct coverage_file *file, uint64_t line);

/* Whether @file has a line from @first to @last. */
bool has_line_between(const struct coverage_file *file, uint32_t first, uint32_t last);

static inline uint32_t line_number_at(const struct coverage_file *file, size_t index)
{
	return g_array_index(file->lines, struct coverage_line, index).line;
}

#endif /* PTCOV_COVERAGE_COVERAGE_H */
