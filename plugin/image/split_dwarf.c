// SPDX-License-Identifier: GPL-2.0-only
#include "image/split_dwarf.h"

#include "image/dwp.h"

#include <dwarf.h>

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

static struct split_dwarf *open_file(const char *path, struct decompressor *decompressor)
{
	struct split_dwarf split = { .file = dwarf_file_open(path, decompressor, NULL) };

	if (!split.file)
		return NULL;
	split.path = g_strdup(path);
	return g_memdup2(&split, sizeof(split));
}

/* Moves @split->unit to the next compilation unit. */
static bool next_unit(struct split_dwarf *split)
{
	Dwarf *dwarf = dwarf_file_begin(split->file);
	Dwarf_CU *unit = split->unit.cu;
	uint8_t type;

	while (!dwarf_get_units(dwarf, unit, &unit, NULL, &type, &split->unit, NULL))
		if (type == DW_UT_split_compile)
			return true;
	return false;
}

struct split_dwarf *split_dwarf_open(const char *path, uint64_t id,
				     struct decompressor *decompressor)
{
	AUTO(split_dwarf) split = open_file(path, decompressor);

	if (!split || !dwp_select_unit(split->file->elf, id))
		return NULL;
	while (next_unit(split))
		if (split_dwarf_id(split->unit.cu) == id)
			return g_steal_pointer(&split);
	return NULL;
}

GArray *split_dwarf_list_units(const char *path)
{
	AUTO(decompressor) decompressor = decompressor_new();
	AUTO(split_dwarf) split = open_file(path, decompressor);
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	if (split && !dwp_list_units(split->file->elf, ids))
		while (next_unit(split))
			g_array_append_vals(ids, &(uint64_t){ split_dwarf_id(split->unit.cu) }, 1);
	return ids;
}

void split_dwarf_close(struct split_dwarf *split)
{
	dwarf_file_close(split->file);
	g_free(split->path);
	g_free(split);
}
