// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/sections.h"

#include "image/elf_sections.h"

#include <string.h>

struct section section_find(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = elf_section_name(elf, section, &header);
		Elf_Data *data;

		if (*found != '.' || strcmp(found + 1 + (found[1] == 'z'), name) != 0)
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			return (struct section){ data,
						 { data->d_buf, data->d_size, 0 },
						 header.sh_addr };
	}
	return (struct section){ 0 };
}

uint64_t sections_code_start(Elf *elf)
{
	uint64_t start = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    (!start || header.sh_addr < start))
			start = header.sh_addr;
	return start ?: 1;
}
