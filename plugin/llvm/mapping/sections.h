/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_SECTIONS_H
#define PTCOV_LLVM_MAPPING_SECTIONS_H

#include "base/input.h"

#include <libelf.h>

struct llvm_section {
	struct input input;
	uint64_t address, size; /* in memory */
};

/* Steps through the sections of one name. An object file has a section for each function. */
struct section_search {
	Elf *elf;
	struct input file;
	const char *name;
	Elf_Scn *last;
	uint64_t total; /* bytes so far */
};

/* Returns false at the end. Of a section that leaves the file, only the part inside can be read. */
bool llvm_section_next(struct section_search *search, struct llvm_section *section);

bool llvm_section_find(Elf *elf, const struct input *file, const char *name,
		       struct llvm_section *section);

/* Adds the function names of an instrumented binary to @names. */
bool llvm_sections_read_names(Elf *elf, const struct input *file, GHashTable *names);

#endif /* PTCOV_LLVM_MAPPING_SECTIONS_H */
