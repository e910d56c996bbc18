/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DWP_H
#define PTCOV_IMAGE_DWP_H

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * A .dwp package holds the sections of many .dwo files, joined, and an index of each unit's share
 * of them (DWARF 5, section 7.3.5). libdw reads packages only from elfutils 0.191 on, and only
 * beside the binary.
 */

/* Appends the uint64_t ids of the units to @ids. Returns false if @elf is no package. */
bool dwp_list_units(Elf *elf, GArray *ids);

/*
 * Cuts the sections of @elf, which was opened with ELF_C_READ_MMAP, down to the share of the unit
 * @id, so that libdw sees a .dwo file. Returns false if it is a package without that unit, and
 * leaves any other file as it is.
 */
bool dwp_select_unit(Elf *elf, uint64_t id);

#endif /* PTCOV_IMAGE_DWP_H */
