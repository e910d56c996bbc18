// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/switch_output.h"

#include "base/file.h"

#include <string.h>

#define TIMESTAMP_DIGITS 16

bool switch_output_is_part(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && strlen(dot + 1) == TIMESTAMP_DIGITS &&
	       strspn(dot + 1, G_CSET_DIGITS) == TIMESTAMP_DIGITS;
}

static bool is_part(const char *name, const char *stem)
{
	return switch_output_is_part(name) && g_str_has_prefix(name, stem) &&
	       name + strlen(stem) == strrchr(name, '.');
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

/* perf writes the header of each file but the first only as it closes it. */
static bool is_unfinished(const char *path)
{
	g_autoptr(GBytes) bytes = file_map(path, NULL);
	const uint64_t *magic = bytes ? g_bytes_get_region(bytes, sizeof(*magic), 0, 1) : NULL;

	return magic ? !*magic : bytes && !g_bytes_get_size(bytes);
}

bool switch_output_was_killed(const char *path)
{
	return is_unfinished(path) && switch_output_exists(path);
}

bool switch_output_list(const char *path, GQueue *files)
{
	g_autofree char *inner = g_build_filename(path, "data", NULL);
	bool unfinished = false;

	if (strcmp(path, "-") != 0) {
		unfinished = switch_output_was_killed(path);
		if (g_file_test(inner, G_FILE_TEST_IS_REGULAR))
			g_queue_push_tail(files, g_steal_pointer(&inner));
		else if (unfinished || !g_file_test(path, G_FILE_TEST_EXISTS))
			list_parts(path, files);
	}
	if (unfinished || g_queue_is_empty(files))
		g_queue_push_tail(files, g_strdup(path));
	return unfinished;
}

struct part_survey switch_output_survey(struct container *container, GHashTable *ends)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct part_survey survey = { .is_empty = true };
	struct perf_record_auxtrace chunk;
	struct record record;

	while (!container->flaw && container_next_stored(container, &record)) {
		void *buffer;

		g_bytes_unref(record.payload.owner);
		survey.is_empty &= record.header.type != PERF_RECORD_FINISHED_ROUND;
		if (record.header.type != PERF_RECORD_AUXTRACE ||
		    !record_read(&record, &chunk, sizeof(chunk)))
			continue;
		buffer = GUINT_TO_POINTER(chunk.idx);
		survey.is_empty = false;
		if (g_hash_table_add(seen, buffer))
			survey.follows_gap |=
				chunk.offset > GPOINTER_TO_SIZE(g_hash_table_lookup(ends, buffer));
		g_hash_table_insert(ends, buffer, GSIZE_TO_POINTER(chunk.offset + chunk.size));
	}
	return survey;
}
