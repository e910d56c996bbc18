// SPDX-License-Identifier: GPL-2.0-only
#include "base/append.h"
#include "llvm/mapping/sidecar.h"

#include <elf.h>
#include <string.h>

#define ALIGNMENT 8

static uint32_t add_name(GString *names, const char *name)
{
	uint32_t offset = names->len;

	append_string(names, name);
	return offset;
}

static Elf64_Shdr add_section(GString *out, uint32_t name, uint32_t type, const GString *content)
{
	Elf64_Shdr header = {
		.sh_name = name,
		.sh_type = type,
		.sh_offset = out->len,
		.sh_size = content->len,
		.sh_addralign = ALIGNMENT,
	};

	append_bytes(out, content->str, content->len);
	append_padding(out, ALIGNMENT);
	return header;
}

GString *object_write(const struct object_section *sections, size_t count)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_REL,
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = count + 2,
		.e_shstrndx = count + 1,
	};
	g_autofree Elf64_Shdr *table = g_new0(Elf64_Shdr, header.e_shnum);
	g_autoptr(GString) names = g_string_new_len("", 1);
	GString *out = g_string_set_size(g_string_new(NULL), sizeof(header));

	for (size_t i = 0; i < count; i++)
		table[i + 1] = add_section(out, add_name(names, sections[i].name), SHT_PROGBITS,
					   sections[i].content);
	table[header.e_shstrndx] =
		add_section(out, add_name(names, ".shstrtab"), SHT_STRTAB, names);
	header.e_shoff = out->len;
	append_bytes(out, table, header.e_shnum * sizeof(*table));
	memcpy(out->str, &header, sizeof(header));
	return out;
}
