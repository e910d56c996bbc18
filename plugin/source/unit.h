/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_UNIT_H
#define PTCOV_SOURCE_UNIT_H

#include "source/piece.h"

/* Turns compilation units into pieces. Each thread has its own, with its own handle to libdw. */
struct unit_reader {
	const struct code_facts *facts;
	struct source_files *sources;
	const struct focus *focus; /* or NULL */

	GArray *pieces;	    /* struct piece: the result */
	char *damaged_unit; /* the name of the first, if any */
	char *missing_split_file;

	struct image_debug *debug;
	GArray *ranges; /* scratch: struct address_range */
	struct line_sections sections;
	struct piece_builder builder;
	GHashTable *other_units; /* Dwarf_CU to struct unit_lines without rows */
};

/* The first three members are the caller's to set. */
void unit_reader_init(struct unit_reader *reader, struct image_debug *debug, GStringChunk *names);
void unit_reader_clear(struct unit_reader *reader);

/* @index orders the units of an image. */
void unit_reader_read(struct unit_reader *reader, Dwarf_CU *handle, uint32_t index);

#endif /* PTCOV_SOURCE_UNIT_H */
