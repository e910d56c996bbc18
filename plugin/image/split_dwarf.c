// SPDX-License-Identifier: GPL-2.0-only
#include "image/split_dwarf.h"

#include "image/dwp.h"

#include <dwarf.h>
#include <unistd.h>

uint64_t split_dwarf_id(Dwarf_CU *unit)
{
	uint64_t id = 0;

	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

struct image_id split_dwarf_search_key(uint64_t id)
{
	struct image_id key = { .value.size = sizeof(id) };

	memcpy(key.value.bytes, &id, sizeof(id));
	return key;
}

static struct split_dwarf *open_elf(const char *path, struct decompressor *decompressor)
{
	struct split_dwarf *file = g_new0(struct split_dwarf, 1);

	elf_version(EV_CURRENT);
	file->path = g_strdup(path);
	file->fd = decompressor_open(decompressor, path, NULL);
	file->elf = file->fd < 0 ? NULL : elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	return file;
}

/* Moves @file->unit to the next compilation unit. */
static bool next_unit(struct split_dwarf *file)
{
	Dwarf_CU *unit = file->unit.cu;
	uint8_t type;

	file->dwarf = file->dwarf ?: dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	while (!dwarf_get_units(file->dwarf, unit, &unit, NULL, &type, &file->unit, NULL))
		if (type == DW_UT_split_compile)
			return true;
	return false;
}

struct split_dwarf *split_dwarf_open(const char *path, uint64_t id,
				     struct decompressor *decompressor)
{
	AUTO(split_dwarf) file = open_elf(path, decompressor);

	if (!file->elf || !dwp_select_unit(file->elf, id))
		return NULL;
	while (next_unit(file))
		if (split_dwarf_id(file->unit.cu) == id)
			return g_steal_pointer(&file);
	return NULL;
}

GArray *split_dwarf_list_units(const char *path)
{
	AUTO(decompressor) decompressor = decompressor_new();
	AUTO(split_dwarf) file = open_elf(path, decompressor);
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	if (file->elf && !dwp_list_units(file->elf, ids))
		while (next_unit(file))
			g_array_append_vals(ids, &(uint64_t){ split_dwarf_id(file->unit.cu) }, 1);
	return ids;
}

void split_dwarf_close(struct split_dwarf *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	g_free(file->path);
	g_free(file);
}
