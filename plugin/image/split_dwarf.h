/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_SPLIT_DWARF_H
#define PTCOV_IMAGE_SPLIT_DWARF_H

#include "image/dwarf_file.h"
#include "image/image.h"

#include <elfutils/libdw.h>

/* One unit of split DWARF, in its .dwo file or in a .dwp package. */
struct split_dwarf {
	char *path;
	struct dwarf_file *file;
	Dwarf_Die unit;
};

/* Returns NULL unless @path is a regular file that holds the split compilation unit @id. */
struct split_dwarf *split_dwarf_open(const char *path, uint64_t id,
				     struct decompressor *decompressor);
void split_dwarf_close(struct split_dwarf *split);
DEFINE_AUTO(split_dwarf, split_dwarf_close)

/* A new array of the uint64_t ids of the units in the .dwo or .dwp file at @path. */
GArray *split_dwarf_list_units(const char *path);

/* The id that a split unit shares with its skeleton. @unit is either. */
uint64_t split_dwarf_id(Dwarf_CU *unit);

/* The same in the form by which files are searched for. */
struct image_id split_dwarf_search_key(uint64_t id);

#endif /* PTCOV_IMAGE_SPLIT_DWARF_H */
