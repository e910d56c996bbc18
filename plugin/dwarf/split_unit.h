/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_SPLIT_UNIT_H
#define PTCOV_DWARF_SPLIT_UNIT_H

#include "image/debug.h"

/*
 * A unit of split DWARF, tied to its skeleton, which holds its addresses. libdw does this only for
 * a .dwo file that has not moved, and older versions misread one with zstd sections, so never ask
 * it for a skeleton's sub-DIE.
 */
struct split_unit;

/* Replaces @unit, a skeleton, with the split unit's entry. Returns NULL if no file has it. */
struct split_unit *split_open(struct image_debug *debug, Dwarf_Die *unit);
void split_close(struct split_unit *split);

/* These read any other unit's entries too, if @split is NULL. */
bool split_read_address(const struct split_unit *split, Dwarf_Die *die, unsigned int name,
			uint64_t *address);

/* Makes @ranges the struct address_range of @die, in the order in which they are listed. */
void split_read_ranges(const struct split_unit *split, Dwarf_Die *die, GArray *ranges);

#endif /* PTCOV_DWARF_SPLIT_UNIT_H */
