// SPDX-License-Identifier: GPL-2.0-only
#include "image/split_dwarf.h"

#include "base/file.h"

#include <dwarf.h>
#include <unistd.h>

struct image_id split_dwarf_id(Dwarf_CU *unit)
{
	uint64_t number = 0;
	struct image_id id = { .value.size = sizeof(number) };

	dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &number, NULL, NULL);
	memcpy(id.value.bytes, &number, sizeof(number));
	return id;
}

struct split_dwarf *split_dwarf_open(const char *path)
{
	AUTO(split_dwarf) file = g_new0(struct split_dwarf, 1);
	Dwarf_CU *unit = NULL;
	uint8_t type;

	file->path = g_strdup(path);
	file->fd = file_open_regular(path, NULL);
	file->dwarf = file->fd < 0 ? NULL : dwarf_begin(file->fd, DWARF_C_READ);
	while (!dwarf_get_units(file->dwarf, unit, &unit, NULL, &type, &file->unit, NULL)) {
		if (type == DW_UT_split_compile) {
			file->id = split_dwarf_id(unit);
			return g_steal_pointer(&file);
		}
	}
	return NULL;
}

void split_dwarf_close(struct split_dwarf *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	if (file->fd >= 0)
		close(file->fd);
	g_free(file->path);
	g_free(file);
}
