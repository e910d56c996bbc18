// SPDX-License-Identifier: GPL-2.0-only
#include "image/catalog.h"

#include "base/array.h"
#include "base/file.h"
#include "image/identity.h"
#include "image/split_dwarf.h"

#include <fts.h>

struct catalog {
	char *const *roots;
	const struct warning_sink *warnings;
	GHashTable *paths_by_id; /* of GPtrArray; NULL until it is first needed */
};

struct catalog *catalog_new(char *const *roots, const struct warning_sink *warnings)
{
	return g_memdup2(&(struct catalog){ roots, warnings, NULL }, sizeof(struct catalog));
}

void catalog_free(struct catalog *catalog)
{
	g_clear_pointer(&catalog->paths_by_id, g_hash_table_unref);
	g_free(catalog);
}

static void add_id(GHashTable *paths_by_id, struct image_id id, const char *path)
{
	GPtrArray *paths = g_hash_table_lookup(paths_by_id, &id);

	if (!paths) {
		paths = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(paths_by_id, g_memdup2(&id, sizeof(id)), paths);
	}
	g_ptr_array_add(paths, g_strdup(path));
}

static void add_file(GHashTable *paths_by_id, const char *path)
{
	g_autoptr(GBytes) contents = file_peek(path);
	g_autoptr(Elf) elf = contents ? identity_open_elf(contents) : NULL;
	struct image_id id;

	if (!elf)
		return;
	if (g_str_has_suffix(path, ".dwo") || g_str_has_suffix(path, ".dwp")) {
		g_autoptr(GArray) units = split_dwarf_list_units(path);

		FOR_EACH(uint64_t, unit, units)
			add_id(paths_by_id, split_dwarf_search_key(*unit), path);
	} else if (identity_is_loadable(elf)) {
		identity_of_elf(elf, &id);
		add_id(paths_by_id, id, path);
	} else if (identity_build_id(elf, &id)) {
		/* The files that dwz writes are relocatable. */
		add_id(paths_by_id, id, path);
	}
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void add_tree(GHashTable *paths_by_id, char *root, const struct warning_sink *warnings)
{
	FTS *tree = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     compare_names);

	if (!tree)
		return;
	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_file(paths_by_id, entry->fts_path);
		else if (entry->fts_errno && entry->fts_level == FTS_ROOTLEVEL)
			warning_emit(warnings, "%s: %s; check the path and its permissions", root,
				     g_strerror(entry->fts_errno));
	}
	fts_close(tree);
}

static GHashTable *table_of(struct catalog *catalog)
{
	if (g_once_init_enter(&catalog->paths_by_id)) {
		GHashTable *table = g_hash_table_new_full(identity_hash, identity_equal, g_free,
							  (GDestroyNotify)g_ptr_array_unref);

		for (char *const *root = catalog->roots; root && *root; root++)
			add_tree(table, *root, catalog->warnings);
		g_once_init_leave(&catalog->paths_by_id, table);
	}
	return catalog->paths_by_id;
}

void catalog_add(struct catalog *catalog, const char *path)
{
	add_file(table_of(catalog), path);
}

void catalog_find(struct catalog *catalog, const struct image_id *id, GPtrArray *paths)
{
	GPtrArray *found = g_hash_table_lookup(table_of(catalog), id);

	for (size_t i = 0; found && i < found->len; i++)
		g_ptr_array_add(paths, g_strdup(found->pdata[i]));
}
