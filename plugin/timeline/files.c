// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/files.h"

#include <string.h>

struct entry {
	struct mapped_file file;
	uint64_t inode, generation; /* 0 if unknown */
	char path[];
};

static guint hash_file(const void *key)
{
	const struct mapped_file *file = key;
	guint start;

	memcpy(&start, file->build_id.bytes, sizeof(start));
	return g_str_hash(file->path) ^ start;
}

static gboolean equal_files(const void *first, const void *second)
{
	const struct mapped_file *a = first, *b = second;

	return !strcmp(a->path, b->path) && a->deleted == b->deleted &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

void file_table_init(struct file_table *table)
{
	table->files = g_ptr_array_new_with_free_func(g_free);
	table->index = g_hash_table_new(hash_file, equal_files);
}

void file_table_clear(struct file_table *table)
{
	g_hash_table_unref(table->index);
	g_ptr_array_unref(table->files);
}

static bool is_anonymous(const struct map_record *map)
{
	static const char *const prefixes[] = {
		"[", "//", "/dev/zero", "/memfd:", "/SYSV", "/anon_hugepage", "anon_inode:",
	};

	if (map->own_build_id || g_str_has_prefix(map->path, "[vdso"))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(map->path, prefixes[i]))
			return true;
	return false;
}

static bool differ(uint64_t known, uint64_t seen)
{
	return known && seen && known != seen;
}

/* A file system may give a new file the inode of the one that it replaces, in a new generation. */
static bool is_another_file(const struct entry *entry, const struct map_record *map)
{
	return !entry->file.anonymous &&
	       (differ(entry->inode, map->inode) || differ(entry->generation, map->generation));
}

struct mapped_file *file_table_add(struct file_table *table, const struct map_record *map)
{
	struct mapped_file key = { map->path, map->build_id, .deleted = map->deleted };
	struct entry *entry = g_hash_table_lookup(table->index, &key);

	if (entry && !is_another_file(entry, map)) {
		entry->inode = entry->inode ?: map->inode;
		entry->generation = entry->generation ?: map->generation;
		return &entry->file;
	}
	if (entry)
		entry->file.replaced = key.replaces = true;
	entry = g_malloc(sizeof(*entry) + strlen(map->path) + 1);
	entry->generation = map->generation;
	g_stpcpy(entry->path, map->path);
	entry->inode = map->inode;
	entry->file = key;
	entry->file.path = entry->path;
	entry->file.anonymous = is_anonymous(map);
	g_ptr_array_add(table->files, entry);
	g_hash_table_add(table->index, entry);
	return &entry->file;
}
