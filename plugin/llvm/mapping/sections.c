// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/sections.h"

#include "image/elf_sections.h"
#include "llvm/mapping/format.h"
#include "llvm/profile/fields.h"

bool llvm_section_next(struct section_search *search, struct llvm_section *section)
{
	struct cursor *cursor = &section->input.cursor;
	GElf_Shdr header;

	search->last = elf_section_named(search->elf, search->name, search->last, &header);
	if (!search->last)
		return false;
	*section = (struct llvm_section){ search->file, header.sh_addr, header.sh_size };
	cursor->offset = MIN(header.sh_offset, cursor->size);
	cursor->size =
		cursor->offset +
		(header.sh_type == SHT_NOBITS ? 0 : MIN(header.sh_size, cursor_left(cursor)));
	/* Sections must not overlap, or else a small file could be read over and over. */
	search->total += cursor_left(cursor);
	return search->total <= search->file.cursor.size;
}

bool llvm_section_find(Elf *elf, const struct input *file, const char *name,
		       struct llvm_section *section)
{
	return llvm_section_next(
		&(struct section_search){ .elf = elf, .file = *file, .name = name }, section);
}

bool llvm_sections_read_names(Elf *elf, const struct input *file, GHashTable *names)
{
	/* The second holds names that only the mapping needs, in some builds of newer LLVMs. */
	static const char *const sections[] = { SECTION_NAMES, "__llvm_covnames" };

	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		struct section_search search = { .elf = elf, .file = *file, .name = sections[i] };

		for (struct llvm_section section; llvm_section_next(&search, &section);)
			if (!read_names(&section.input, names))
				return false;
	}
	return true;
}
