// SPDX-License-Identifier: GPL-2.0-only
#include "image/elf_sections.h"

#include <string.h>

const char *elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !gelf_getshdr(section, header))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, Elf_Scn *after, GElf_Shdr *header)
{
	while ((after = elf_nextscn(elf, after)))
		if (!strcmp(elf_section_name(elf, after, header), name))
			break;
	return after;
}

/* libelf describes a section twice, and which of the two libdw reads depends on its release. */
void elf_section_replace(Elf_Scn *section, void *bytes, size_t size)
{
	Elf_Data *views[2];

	/* The first is made from the second, so both must exist before either changes. */
	views[0] = elf_getdata(section, NULL);
	views[1] = elf_rawdata(section, NULL);
	for (size_t i = 0; i < 2; i++) {
		if (!views[i])
			continue;
		views[i]->d_buf = bytes;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
}
