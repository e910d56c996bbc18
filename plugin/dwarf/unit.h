/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_UNIT_H
#define PTCOV_DWARF_UNIT_H

#include "dwarf/subprogram.h"
#include "image/debug.h"

/* Turns compilation units into subprograms. Each thread has its own, with its own libdw handle. */
struct unit_reader {
	/* These are the caller's to set. */
	const struct image *image;
	GArray *symbols; /* struct image_symbol */
	struct source_files *sources;
	GStringChunk *names; /* which must outlive the subprograms */
	/* For unit_reader_wants(). NULL wants every file. */
	bool (*wants_file)(const char *path, const void *context);
	const void *context;

	GArray *subprograms; /* struct subprogram: the result */
	char *damaged_unit;  /* the name of the first, if any */
	char *missing_split_file;

	struct image_debug *debug;
	uint64_t code_start;
	GArray *ranges; /* scratch: struct address_range */
	struct line_sections sections;
	GHashTable *other_units; /* Dwarf_CU to struct unit_lines without rows */
};

void unit_reader_init(struct unit_reader *reader, struct image_debug *debug);
void unit_reader_clear(struct unit_reader *reader);

/* Whether the line table of a unit names a wanted file, or is too damaged to tell. */
bool unit_reader_wants(const struct unit_reader *reader, Dwarf_CU *handle);

/* Whether a unit has code at any of @addresses, which are uint64_t in ascending order. */
bool unit_reader_has_code_at(const struct unit_reader *reader, Dwarf_CU *handle, GArray *addresses);

/* @index orders the units of an image. */
void unit_reader_read(struct unit_reader *reader, Dwarf_CU *handle, uint32_t index);

#endif /* PTCOV_DWARF_UNIT_H */
