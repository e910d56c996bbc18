// SPDX-License-Identifier: GPL-2.0-only
#include "image/split_search.h"

#include "base/array.h"
#include "base/file.h"
#include "base/output_guard.h"

#include <dwarf.h>

/* A new array of the paths at which @skeleton says that its .dwo file is. */
static GPtrArray *named_paths(const struct image_debug *debug, Dwarf_Die *skeleton)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	g_autofree char *built = NULL;

	if (!name)
		return paths;
	built = g_build_filename(g_path_is_absolute(name) || !folder ? "" : folder, name, NULL);
	g_ptr_array_add(paths, file_path_beside(debug->dwarf_path, name));
	g_ptr_array_add(paths, file_path_beside(debug->dwarf_path, built));
	return paths;
}

static struct split_dwarf *open_first(const struct image_debug *debug, const GPtrArray *paths,
				      uint64_t id)
{
	struct split_dwarf *file = NULL;

	for (size_t i = 0; i < paths->len && !file; i++)
		file = split_dwarf_open(paths->pdata[i], id,
					image_store_decompressor(debug->store));
	return file;
}

struct split_dwarf *split_search_open(struct image_debug *debug, Dwarf_Die *skeleton)
{
	const char *symfs = image_store_search(debug->store)->symfs;
	g_autoptr(GPtrArray) paths = named_paths(debug, skeleton), by_id = NULL;
	uint64_t id = split_dwarf_id(skeleton->cu);
	struct image_id key = split_dwarf_search_key(id);
	struct split_dwarf *file;

	if (symfs && paths->len)
		g_ptr_array_add(paths, g_build_filename(symfs, paths->pdata[paths->len - 1], NULL));
	g_ptr_array_add(paths, g_strconcat(debug->image->path, ".dwp", NULL));
	g_ptr_array_add(paths, g_strconcat(debug->dwarf_path, ".dwp", NULL));
	g_ptr_array_add(paths, g_strconcat(debug->recorded_path, ".dwp", NULL));
	g_ptr_array_add(paths, g_strconcat("/usr/lib/debug", debug->recorded_path, ".dwp", NULL));
	file = open_first(debug, paths, id);
	if (file)
		return file;
	/* Last, since the first search by id reads every --search-dir. */
	by_id = image_store_debug_candidates(debug->store, &key);
	return open_first(debug, by_id, id);
}

/* Moves @skeleton, which starts as zeros, to the next skeleton unit. */
static bool next_skeleton(const struct image_debug *debug, Dwarf_Die *skeleton)
{
	Dwarf_CU *unit = skeleton->cu;
	uint8_t type;

	while (!dwarf_get_units(debug->dwarf, unit, &unit, NULL, &type, skeleton, NULL))
		if (type == DW_UT_skeleton)
			return true;
	return false;
}

GPtrArray *split_search_list(struct image_debug *debug)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (Dwarf_Die skeleton = { 0 }; next_skeleton(debug, &skeleton);) {
		AUTO(split_dwarf) file = split_search_open(debug, &skeleton);

		if (!file || g_hash_table_contains(seen, file->path))
			continue;
		g_hash_table_add(seen, file->path);
		g_ptr_array_add(paths, g_steal_pointer(&file->path));
	}
	return paths;
}

bool split_search_check(struct image_debug *debug, GError **error)
{
	for (Dwarf_Die skeleton = { 0 }; next_skeleton(debug, &skeleton);) {
		g_autoptr(GPtrArray) paths = named_paths(debug, &skeleton);

		FOR_EACH_POINTER(const char, path, paths) {
			output_guard_add(path);
			if (file_is_special(path))
				return fail(error, ERROR_MALFORMED,
					    "%s: not a regular file; build %s again", path,
					    debug->image->path);
		}
	}
	return true;
}
