// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/files.h"

#include "base/text.h"

#include <string.h>

struct entry {
	struct mapped_file file;
	uint64_t inode; /* 0 if it is unknown, or no longer worth comparing */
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

void file_table_init(struct file_table *table, const struct warning_sink *warnings)
{
	table->files = g_ptr_array_new_with_free_func(g_free);
	table->index = g_hash_table_new(hash_file, equal_files);
	table->warnings = warnings;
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

/* perf reads build ids when it ends, and so knows only the last file that a path led to. */
static void check_inode(const struct file_table *table, struct entry *entry, uint64_t inode)
{
	g_autofree char *path = NULL;

	if (entry->file.anonymous || !entry->inode || !inode || entry->inode == inode)
		return;
	entry->inode = 0;
	path = text_printable(entry->path);
	warning_emit(table->warnings,
		     "%s: several files were mapped under this path, and all are taken to be one; "
		     "if they differ, record with --buildid-mmap",
		     path);
}

struct mapped_file *file_table_add(struct file_table *table, const struct map_record *map)
{
	struct mapped_file key = { map->path, map->build_id, .deleted = map->deleted };
	struct entry *entry = g_hash_table_lookup(table->index, &key);

	if (entry) {
		check_inode(table, entry, map->inode);
		return &entry->file;
	}
	entry = g_malloc(sizeof(*entry) + strlen(map->path) + 1);
	g_stpcpy(entry->path, map->path);
	entry->inode = map->inode;
	entry->file = key;
	entry->file.path = entry->path;
	entry->file.anonymous = is_anonymous(map);
	g_ptr_array_add(table->files, entry);
	g_hash_table_add(table->index, entry);
	return &entry->file;
}
