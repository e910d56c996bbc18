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
