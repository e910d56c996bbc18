// SPDX-License-Identifier: GPL-2.0-only
#include "report/paths.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

struct path_index {
	char *current;	     /* the current folder, with a final slash */
	GHashTable *by_path; /* a path to its item */
	GHashTable *by_tail; /* the last components of a path to an array of whole paths */
};

/* What follows the first slash, or NULL. */
static const char *next_tail(const char *tail)
{
	const char *slash = strchr(tail, '/');

	return slash ? slash + 1 : NULL;
}

void path_index_add(struct path_index *index, const char *path, void *item)
{
	g_hash_table_insert(index->by_path, (char *)path, item);
	for (const char *tail = next_tail(path); tail; tail = next_tail(tail))
		multimap_add(index->by_tail, tail, path);
}

struct path_index *path_index_new(const struct ptcov_coverage *coverage)
{
	struct path_index *index = g_new(struct path_index, 1);
	g_autofree char *current = g_get_current_dir();

	index->current = g_strconcat(current, "/", NULL);
	index->by_path = g_hash_table_new(g_str_hash, g_str_equal);
	index->by_tail = multimap_new(g_str_hash, g_str_equal);
	if (coverage)
		FOR_EACH_POINTER(struct coverage_file, file, coverage->files)
			path_index_add(index, file->path, file);
	return index;
}

void path_index_free(struct path_index *index)
{
	g_hash_table_unref(index->by_tail);
	g_hash_table_unref(index->by_path);
	g_free(index->current);
	g_free(index);
}

/* With /p/util.c at hand, "util.c" does not mean /p/lib/util.c. */
static bool matches_higher_up(const struct path_index *index, const char *path, const char *tail)
{
	size_t root = strlen(path) - strlen(tail);

	for (size_t i = 0; i + 1 < root; i++) {
		g_autofree char *higher =
			path[i] == '/' ? g_strdup_printf("%.*s/%s", (int)i, path, tail) : NULL;

		if (higher && g_hash_table_contains(index->by_path, higher))
			return true;
	}
	return false;
}

static bool add_if_known(const struct path_index *index, const char *path, GPtrArray *found)
{
	void *item = path ? g_hash_table_lookup(index->by_path, path) : NULL;

	if (item)
		g_ptr_array_add(found, item);
	return item;
}

GPtrArray *path_index_find(const struct path_index *index, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, index->current);
	g_autofree char *resolved = realpath(absolute, NULL);
	const GPtrArray *longer = g_hash_table_lookup(index->by_tail, path);
	GPtrArray *found = g_ptr_array_new();

	if (add_if_known(index, absolute, found) || add_if_known(index, resolved, found))
		return found;
	/* A build with -fdebug-prefix-map records relative paths. */
	for (const char *tail = path; tail; tail = next_tail(tail))
		add_if_known(index, tail, found);
	for (size_t i = 0; longer && i < longer->len; i++) {
		const char *source = longer->pdata[i];

		/* A file that is here but has no code does not stand for its namesakes. */
		if (!(resolved && g_str_has_prefix(source, index->current)) &&
		    !matches_higher_up(index, source, path))
			add_if_known(index, source, found);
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

bool path_is_compiled(const char *path)
{
	const char *dot = strrchr(path, '.');
	g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);

	return g_strv_contains(
		(const char *[]){ "c", "cc", "cpp", "cxx", "c++", "rs", "go", "s", NULL },
		extension);
}

bool path_is_documentation(const char *path)
{
	static const char *const patterns[] = {
		/* What lies among tests may be their input, whatever it is called. */
		"(?i)(?:^|/)(?:tests?|t|test_?data|testsuite|fixtures?|corpus|data|inputs?)/(?!(?:.*/)?README[^/]*$)",
		"(?i)\\.(?:md|markdown|rst|adoc|asciidoc|texi|texinfo|dox)$|"
		"(?:^|/)(?:README|LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|AUTHORS|CONTRIBUTORS|MAINTAINERS|"
		"NEWS|CHANGES|CHANGELOG|TODO|THANKS)(?:[-_]\\w+)?(?:\\.txt)?$|"
		"(?:^|/)\\.(?:gitignore|mailmap|editorconfig|clang-format|clang-tidy)$|"
		"(?:^|/)(?:docs?|Documentation|man\\d?)/.*\\.(?:txt|html|css|png|jpg|svg|pdf|\\d)$",
	};
	static GRegex *compiled[G_N_ELEMENTS(patterns)];

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (g_once_init_enter(&compiled[i]))
			g_once_init_leave(
				&compiled[i],
				g_regex_new(patterns[i], G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
	return g_regex_match(compiled[1], path, 0, NULL) &&
	       !g_regex_match(compiled[0], path, 0, NULL);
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
