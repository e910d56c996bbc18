/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_ITEMS_H
#define PTCOV_COVERAGE_ITEMS_H

#include "base/array.h"
#include "coverage/coverage.h"

/* A file's lines, functions and branch outcomes as one list, for code that treats them alike. */

enum item_kind {
	ITEM_LINE,
	ITEM_FUNCTION,
	ITEM_BRANCH,
	ITEM_KINDS
};

struct item {
	enum item_kind kind;
	uint32_t line;
	uint64_t count;
	bool at_least;
	const struct coverage_function *function;
	const struct coverage_branch *branch;
	bool outcome; /* of @branch */
};

/* A new array of struct item by kind, then position. @file may be NULL. */
GArray *items_of_file(const struct coverage_file *file);

/*
 * Finds the counterpart of @wanted, which comes from another coverage of the same source file, or
 * returns NULL. Seek in order, with *@next starting at 0.
 */
const struct item *items_seek(const GArray *items, size_t *next, const struct item *wanted);

/* "lines", "functions" or "branches". */
const char *item_kind_name(enum item_kind kind);

#endif /* PTCOV_COVERAGE_ITEMS_H */
