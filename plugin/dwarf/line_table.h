/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_LINE_TABLE_H
#define PTCOV_DWARF_LINE_TABLE_H

#include "base/cursor.h"

#include <glib.h>

/*
 * A reader of .debug_line. libdw has one, but it sorts the rows of all sequences together, which
 * mixes discarded and folded functions into live ones, and it drops the checksums.
 */

#define MD5_SIZE 16

struct line_sections {
	struct cursor line, line_str, str;
	struct cursor alt_str; /* of the dwz file */
};

/* Everything here points into the sections, and may be NULL. */
struct line_file {
	const char *directory; /* may be relative to the unit's */
	const char *name;
	const uint8_t *md5;
};

struct line_row {
	uint64_t address;
	uint32_t file, line, column;
	bool is_statement;
};

/* A stretch of code whose rows are in address order. */
struct line_sequence {
	uint64_t start, end;
	uint32_t first_row, row_count;
};

struct line_table {
	GArray *files;	   /* struct line_file, by DWARF's index */
	GArray *rows;	   /* struct line_row */
	GArray *sequences; /* struct line_sequence, in the table's order */
};

void line_table_init(struct line_table *table);
void line_table_clear(struct line_table *table);

/* How much of a table is read. Each includes those before it. */
enum line_detail {
	LINE_FILES,
	LINE_SEQUENCES, /* of their rows only the first and the last are kept */
	LINE_ROWS,
};

/* Fills a new @table from the one at @offset. Fails if that is damaged. */
bool line_table_read(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset, enum line_detail detail);

#endif /* PTCOV_DWARF_LINE_TABLE_H */
