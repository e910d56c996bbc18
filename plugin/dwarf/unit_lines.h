/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_UNIT_LINES_H
#define PTCOV_DWARF_UNIT_LINES_H

#include "dwarf/source_files.h"

#include <elfutils/libdw.h>

/* The line table of one compilation unit, with its file names resolved. */
struct unit_lines {
	struct line_table table; /* its sequences are the live ones, by address */
	struct source_files *sources;
	const char *directory;	    /* of the compilation, or NULL */
	struct source_file **files; /* by DWARF's index, filled on demand */
	bool damaged;
};

/* Sequences that start below @code_start were discarded by the linker. UINT64_MAX reads no rows. */
struct unit_lines *unit_lines_new(Dwarf_Die *unit, const struct line_sections *sections,
				  struct source_files *sources, uint64_t code_start);
void unit_lines_free(struct unit_lines *lines);
DEFINE_AUTO(unit_lines, unit_lines_free)

struct line_sections line_sections_of(Dwarf *dwarf);

/*
 * Whether @unit has rows for any of @addresses, which are uint64_t in ascending order. Unlike its
 * ranges, its line table keeps the code that lld or mold folded with another unit's.
 */
bool unit_has_lines_at(Dwarf_Die *unit, const struct line_sections *sections, GArray *addresses);

/* The full name of a file as the compiler saw it, or NULL. Free it with g_free(). */
char *unit_lines_path(const struct unit_lines *lines, uint64_t index);
struct source_file *unit_lines_file(struct unit_lines *lines, uint64_t index);
struct position unit_lines_position(struct unit_lines *lines, const struct line_row *row);

/* Rows in address order. The first may begin before the code that they were asked for. */
struct row_span {
	const struct line_row *first, *end;
};

struct row_span unit_lines_rows(const struct unit_lines *lines, uint64_t start, uint64_t end);

/* Whether sequences for different sources start at @address: the linker folded their code. */
bool unit_lines_folded_at(const struct unit_lines *lines, uint64_t address);

/* Whether the compiler marks where each statement begins, as gcc does when it optimises. */
bool unit_lines_mark_statements(const struct unit_lines *lines);

#endif /* PTCOV_DWARF_UNIT_LINES_H */
