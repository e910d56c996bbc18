/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FILE_USE_H
#define PTCOV_SOURCE_FILE_USE_H

/* Sorts what a binary's debug information says of the source by file, and drops the addresses. */

#include "dwarf/subprogram.h"
#include "syntax/syntax.h"

/* A row of the line table. The place of an inlined call is one too, with no flag set. */
struct file_row {
	uint32_t line, column;
	bool has_instructions; /* the next row has another address */
	bool may_be_mark;      /* its unit marks where statements begin */
	bool is_statement;
};

struct file_instance {
	const struct subprogram *subprogram;
	uint32_t index;
};

/* One file, as one binary uses it. */
struct file_use {
	struct source_file *file;
	enum language includer;
	GArray *rows;	   /* struct file_row */
	GArray *instances; /* struct file_instance: those that are declared in it */
	uint64_t digest;   /* of all this, so that a use like another binary's can be known */
};

/* A new array that owns a struct file_use for each file in scope. It borrows @subprograms. */
GPtrArray *file_uses_list(const GArray *subprograms);

#endif /* PTCOV_SOURCE_FILE_USE_H */
