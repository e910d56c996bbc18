// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/switch_output.h"

#include <string.h>

#define TIMESTAMP_DIGITS 16

static bool is_part(const char *name, const char *stem)
{
	const char *suffix;

	if (!g_str_has_prefix(name, stem))
		return false;
	suffix = name + strlen(stem);
	return *suffix++ == '.' && strlen(suffix) == TIMESTAMP_DIGITS &&
	       strspn(suffix, G_CSET_DIGITS) == TIMESTAMP_DIGITS;
}

static int compare_paths(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return strcmp(a, b);
}

static void list_parts(const char *path, GQueue *files)
{
	g_autofree char *folder = g_path_get_dirname(path), *stem = g_path_get_basename(path);
	g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
	const char *name;

	while (directory && (name = g_dir_read_name(directory)))
		if (is_part(name, stem))
			g_queue_push_tail(files, g_strconcat(path, name + strlen(stem), NULL));
	g_queue_sort(files, compare_paths, NULL);
}

bool switch_output_exists(const char *path)
{
	GQueue files = G_QUEUE_INIT;
	bool found;

	list_parts(path, &files);
	found = files.length;
	g_queue_clear_full(&files, g_free);
	return found;
}

void switch_output_list(const char *path, GQueue *files)
{
	g_autofree char *inner = g_build_filename(path, "data", NULL);

	if (strcmp(path, "-") != 0) {
		if (g_file_test(inner, G_FILE_TEST_IS_REGULAR))
			g_queue_push_tail(files, g_steal_pointer(&inner));
		else if (!g_file_test(path, G_FILE_TEST_EXISTS))
			list_parts(path, files);
	}
	if (g_queue_is_empty(files))
		g_queue_push_tail(files, g_strdup(path));
}
