/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_SECTIONS_H
#define PTCOV_DWARF_SECTIONS_H

#include "base/cursor.h"

#include <gelf.h>

struct section {
	Elf_Data *data;
	struct cursor bytes; /* empty if there is no such section */
	uint64_t address;
};

/* Finds ".NAME" or ".zNAME". libdw has already expanded the debug sections of a file it opened. */
struct section section_find(Elf *elf, const char *name);

/* The lowest address of a code section. Linkers leave discarded code's addresses below it. */
uint64_t sections_code_start(Elf *elf);

#endif /* PTCOV_DWARF_SECTIONS_H */
