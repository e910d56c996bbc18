/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_ELF_SECTIONS_H
#define PTCOV_IMAGE_ELF_SECTIONS_H

#include <gelf.h>

/* Fills in @header and returns the name of @section. Returns "" if either cannot be read. */
const char *elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

/* The first section after @after, which may be NULL, that is called @name, or NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, Elf_Scn *after, GElf_Shdr *header);

/* Has all who read @section from now on, libdw too, find these bytes. They are borrowed. */
void elf_section_replace(Elf_Scn *section, void *bytes, size_t size);

#endif /* PTCOV_IMAGE_ELF_SECTIONS_H */
