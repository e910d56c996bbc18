/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_SPLIT_DWARF_H
#define PTCOV_IMAGE_SPLIT_DWARF_H

#include "image/image.h"

#include <elfutils/libdw.h>

/* An open .dwo file. */
struct split_dwarf {
	char *path;
	int fd;
	Dwarf *dwarf;
	Dwarf_Die unit;
	struct image_id id;
};

/* Returns NULL unless @path is a regular file with a split compilation unit. */
struct split_dwarf *split_dwarf_open(const char *path);
void split_dwarf_close(struct split_dwarf *file);
DEFINE_AUTO(split_dwarf, split_dwarf_close)

/* The id that a split unit shares with its skeleton. @unit is either. */
struct image_id split_dwarf_id(Dwarf_CU *unit);

#endif /* PTCOV_IMAGE_SPLIT_DWARF_H */
