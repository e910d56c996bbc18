// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/code/binary.h"

#include "base/array.h"
#include "base/file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

struct binary *binary_new(const char *path, GBytes *content)
{
	AUTO(binary) binary = g_new0(struct binary, 1);
	GElf_Phdr segment;
	const void *id;
	ssize_t id_size;

	binary->path = g_strdup(path);
	binary->content = content;
	binary->segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
	elf_version(EV_CURRENT);
	binary->elf =
		elf_memory((char *)g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	if (elf_kind(binary->elf) != ELF_K_ELF)
		return NULL;
	binary->is_64_bit = gelf_getclass(binary->elf) == ELFCLASS64;
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(binary->segments, segment);
	id_size = dwelf_elf_gnu_build_id(binary->elf, &id);
	if (id_size > 0) {
		binary->build_id.size = MIN(id_size, BUILD_ID_MAX);
		memcpy(binary->build_id.bytes, id, binary->build_id.size);
	}
	return g_steal_pointer(&binary);
}

struct binary *binary_open(const char *path, const char *source)
{
	GBytes *content = file_map(source, NULL);

	return content ? binary_new(path, content) : NULL;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	g_array_unref(binary->segments);
	g_bytes_unref(binary->content);
	g_free(binary->path);
	g_free(binary);
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	FOR_EACH(const GElf_Phdr, segment, binary->segments) {
		if (segment->p_flags & PF_X && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

static bool find_function(Elf *elf, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, symbol); i++)
			if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx &&
			    !g_strcmp0(elf_strptr(elf, header.sh_link, symbol->st_name), name))
				return true;
	}
	return false;
}

bool binary_find_symbol(const struct binary *binary, const char *name, uint64_t *offset,
			uint64_t *size)
{
	GElf_Shdr section;
	GElf_Sym symbol;

	if (!find_function(binary->elf, name, &symbol) ||
	    !gelf_getshdr(elf_getscn(binary->elf, symbol.st_shndx), &section))
		return false;
	*offset = section.sh_offset + (symbol.st_value - section.sh_addr);
	*size = symbol.st_size;
	return true;
}

void binary_cache_vdso(const struct binary *binary)
{
	g_autofree char *id = build_id_text(&binary->build_id);
	g_autofree char *folder = NULL, *file = NULL, *index = NULL, *link = NULL, *target = NULL;

	if (!*id)
		return;
	folder = g_strdup_printf("%s/.debug/[vdso]/%s", g_get_home_dir(), id);
	file = g_build_filename(folder, "vdso", NULL);
	index = g_strdup_printf("%s/.debug/.build-id/%.2s", g_get_home_dir(), id);
	link = g_build_filename(index, id + 2, NULL);
	target = g_strconcat("../../[vdso]/", id, NULL);
	if (g_file_test(link, G_FILE_TEST_EXISTS) || g_mkdir_with_parents(folder, 0755) ||
	    g_mkdir_with_parents(index, 0755) ||
	    !g_file_set_contents(file, g_bytes_get_data(binary->content, NULL),
				 g_bytes_get_size(binary->content), NULL))
		return;
	if (symlink(target, link))
		g_debug("%s: another recorder was first", link);
}
