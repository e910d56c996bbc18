// SPDX-License-Identifier: GPL-2.0-only
#include "report/paths.h"

#include <string.h>

struct path_index {
	const struct ptcov_coverage *coverage;
	GHashTable *by_name; /* a base name to an array of struct coverage_file */
};

struct path_index *path_index_new(const struct ptcov_coverage *coverage)
{
	struct path_index *index = g_new(struct path_index, 1);

	index->coverage = coverage;
	index->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					       (GDestroyNotify)g_ptr_array_unref);
	for (size_t i = 0; i < coverage->files->len; i++) {
		struct coverage_file *file = coverage->files->pdata[i];
		GPtrArray *namesakes = g_hash_table_lookup(index->by_name, basename(file->path));

		if (!namesakes) {
			namesakes = g_ptr_array_new();
			g_hash_table_insert(index->by_name, basename(file->path), namesakes);
		}
		g_ptr_array_add(namesakes, file);
	}
	return index;
}

void path_index_free(struct path_index *index)
{
	g_hash_table_unref(index->by_name);
	g_free(index);
}

static bool ends_with_path(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return g_str_has_suffix(path, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

/* With /p/util.c at hand, "util.c" does not mean /p/lib/util.c. */
static bool matches_higher_up(const struct path_index *index, const char *path, const char *tail)
{
	size_t root = strlen(path) - strlen(tail);

	for (size_t i = 0; i + 1 < root; i++) {
		g_autofree char *higher =
			path[i] == '/' ? g_strdup_printf("%.*s/%s", (int)i, path, tail) : NULL;

		if (higher && coverage_find(index->coverage, higher))
			return true;
	}
	return false;
}

static bool can_mean(const struct path_index *index, const char *path, const char *source,
		     const char *excluded_folder)
{
	if (excluded_folder && g_str_has_prefix(source, excluded_folder))
		return false;
	if (ends_with_path(source, path))
		return !matches_higher_up(index, source, path);
	/* A build with -fdebug-prefix-map records relative paths. */
	return ends_with_path(path, source);
}

GPtrArray *path_index_find(const struct path_index *index, const char *path)
{
	const GPtrArray *namesakes = g_hash_table_lookup(index->by_name, basename(path));
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	const struct coverage_file *exact = coverage_find(index->coverage, absolute);
	g_autofree char *current = g_get_current_dir();
	/* If the file is here and has no code, its namesakes further down are other files. */
	g_autofree char *excluded =
		g_file_test(absolute, G_FILE_TEST_EXISTS) ? g_strconcat(current, "/", NULL) : NULL;
	GPtrArray *found = g_ptr_array_new();

	if (exact)
		g_ptr_array_add(found, (void *)exact);
	for (size_t i = 0; !exact && namesakes && i < namesakes->len; i++) {
		struct coverage_file *file = namesakes->pdata[i];

		if (can_mean(index, path, file->path, excluded))
			g_ptr_array_add(found, file);
	}
	return found;
}

size_t paths_common_length(const struct ptcov_coverage *coverage)
{
	const GPtrArray *files = coverage->files;
	const char *first, *last;
	size_t length = 0;

	if (!files->len)
		return 0;
	/* The paths are sorted, so the first and the last differ most. */
	first = ((struct coverage_file *)files->pdata[0])->path;
	last = ((struct coverage_file *)files->pdata[files->len - 1])->path;
	for (size_t i = 0; first[i] && first[i] == last[i]; i++)
		if (first[i] == '/')
			length = i + 1;
	return length;
}

static bool has_extension(const char *path, const char *const *extensions)
{
	const char *dot = strrchr(path, '.');
	g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);

	return g_strv_contains(extensions, extension);
}

bool path_is_compiled(const char *path)
{
	return has_extension(
		path, (const char *[]){ "c", "cc", "cpp", "cxx", "c++", "rs", "go", "s", NULL });
}

bool path_is_included(const char *path)
{
	return has_extension(path, (const char *[]){ "h", "hh", "hpp", "hxx", "h++", "inc", "inl",
						     "ipp", "tcc", "def", NULL });
}

/* Returns the length of what comes before ":NUMBER" in @length bytes of @place, or 0. */
static size_t cut_number(const char *place, size_t length, uint32_t *number)
{
	g_autofree char *text = g_strndup(place, length);
	const char *colon = strrchr(text, ':');
	guint64 value;

	if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &value, NULL))
		return 0;
	*number = value;
	return colon - text;
}

size_t place_split(const char *place, uint32_t *line)
{
	size_t length = cut_number(place, strlen(place) - g_str_has_suffix(place, ":"), line);

	return cut_number(place, length, line) ?: length;
}
