// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/source_files.h"

#include "base/array.h"

struct source_files {
	source_locator *locate;
	const void *context;
	GMutex lock;
	GHashTable *by_spelling;
	GHashTable *by_path; /* owns the files */
};

int position_compare(const struct position *a, const struct position *b)
{
	if (a->file != b->file)
		return g_strcmp0(a->file ? a->file->path : NULL, b->file ? b->file->path : NULL);
	return COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

static void free_file(void *pointer)
{
	struct source_file *file = pointer;

	g_clear_pointer(&file->marks, g_byte_array_unref);
	g_byte_array_unref(file->checksums);
	g_free(file->path);
	g_free(file);
}

struct source_files *source_files_new(source_locator *locate, const void *context)
{
	struct source_files *files = g_new(struct source_files, 1);

	files->locate = locate;
	files->context = context;
	g_mutex_init(&files->lock);
	files->by_spelling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	files->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_file);
	return files;
}

void source_files_free(struct source_files *files)
{
	if (!files)
		return;
	g_hash_table_unref(files->by_spelling);
	g_hash_table_unref(files->by_path);
	g_mutex_clear(&files->lock);
	g_free(files);
}

static struct source_file *add_file(struct source_files *files, const char *directory,
				    const char *name)
{
	g_autofree char *path = NULL;
	enum source_standing standing = files->locate(files->context, directory, name, &path);
	struct source_file *file = g_hash_table_lookup(files->by_path, path);

	if (!file) {
		file = g_new(struct source_file, 1);
		*file = (struct source_file){ .path = g_steal_pointer(&path),
					      .standing = standing,
					      .checksums = g_byte_array_new() };
		g_hash_table_insert(files->by_path, file->path, file);
	}
	return file;
}

static void add_checksum(struct source_file *file, const uint8_t *md5)
{
	for (size_t i = 0; i < file->checksums->len; i += MD5_SIZE)
		if (!memcmp(file->checksums->data + i, md5, MD5_SIZE))
			return;
	/* Two that differ already prove that the file does not match them all. */
	if (file->checksums->len < 2 * MD5_SIZE)
		g_byte_array_append(file->checksums, md5, MD5_SIZE);
}

struct source_file *source_files_get_in(struct source_files *files, const char *directory,
					const char *name, const uint8_t *md5)
{
	static const uint8_t unknown[MD5_SIZE];
	g_autofree char *spelling =
		g_strconcat(directory && *name != '/' ? directory : "", "\n", name, NULL);
	struct source_file *file;

	g_mutex_lock(&files->lock);
	file = g_hash_table_lookup(files->by_spelling, spelling);
	if (!file) {
		file = add_file(files, directory, name);
		g_hash_table_insert(files->by_spelling, g_steal_pointer(&spelling), file);
	}
	if (md5 && memcmp(md5, unknown, MD5_SIZE) != 0)
		add_checksum(file, md5);
	g_mutex_unlock(&files->lock);
	return file;
}

static int compare_files(const void *left, const void *right)
{
	const struct source_file *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path);
}

GPtrArray *source_files_list(const struct source_files *files)
{
	GPtrArray *list = g_ptr_array_new();

	FOR_EACH_VALUE(struct source_file, file, files->by_path)
		g_ptr_array_add(list, file);
	g_ptr_array_sort(list, compare_files);
	return list;
}
