// SPDX-License-Identifier: GPL-2.0-only
#include "source/scope.h"

#include "base/array.h"
#include "base/path.h"
#include "dwarf/sections.h"
#include "image/debug.h"
#include "image/identity.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct pattern {
	char *glob;
	bool excludes;
	bool matches_image, matches_source;
};

struct path_map {
	char *from, *to;
};

struct scope {
	GArray *patterns;  /* struct pattern */
	GArray *path_maps; /* struct path_map */
	/* The folders that a relative source path may start from, likeliest first. */
	GPtrArray *roots;
};

static void add_patterns(struct scope *scope, char **globs, bool excludes)
{
	for (; globs && *globs; globs++) {
		struct pattern pattern = { .excludes = excludes };

		pattern.glob = g_str_has_prefix(*globs, "../")
				       ? g_canonicalize_filename(*globs, NULL)
				       : path_normalize(*globs);
		if (!*pattern.glob) {
			g_free(pattern.glob);
			pattern.glob = g_get_current_dir();
		}
		g_array_append_val(scope->patterns, pattern);
	}
}

static bool add_path_map(struct scope *scope, const char *text, GError **error)
{
	g_auto(GStrv) sides = g_strsplit(text, "=", 2);
	g_autofree char *to = NULL;
	struct path_map map;

	if (g_strv_length(sides) != 2)
		return fail(error, ERROR_USAGE, "--path-map %s: no '='; write it as OLD=NEW", text);
	g_strstrip(sides[0]);
	g_strstrip(sides[1]);
	/* A shell does not expand the tilde in the middle of a word. */
	to = g_str_has_prefix(sides[1], "~/")
		     ? g_build_filename(g_get_home_dir(), sides[1] + 1, NULL)
		     : g_strdup(sides[1]);
	map = (struct path_map){ path_normalize(sides[0]), g_canonicalize_filename(to, NULL) };
	g_array_append_val(scope->path_maps, map);
	return true;
}

static void add_root(struct scope *scope, const char *folder)
{
	if (!g_ptr_array_find_with_equal_func(scope->roots, folder, g_str_equal, NULL))
		g_ptr_array_add(scope->roots, g_strdup(folder));
}

struct scope *scope_new(const struct source_scope *options, GError **error)
{
	struct scope *scope = g_new(struct scope, 1);
	g_autofree char *current = g_get_current_dir();

	scope->roots = g_ptr_array_new_with_free_func(g_free);
	add_root(scope, current);
	scope->patterns = g_array_new(FALSE, FALSE, sizeof(struct pattern));
	scope->path_maps = g_array_new(FALSE, FALSE, sizeof(struct path_map));
	add_patterns(scope, options->include, false);
	add_patterns(scope, options->exclude, true);
	for (char **map = options->path_maps; map && *map; map++) {
		if (!add_path_map(scope, *map, error)) {
			scope_free(scope);
			return NULL;
		}
	}
	return scope;
}

void scope_free(struct scope *scope)
{
	if (!scope)
		return;
	FOR_EACH(struct pattern, pattern, scope->patterns)
		g_free(pattern->glob);
	FOR_EACH(struct path_map, map, scope->path_maps) {
		g_free(map->from);
		g_free(map->to);
	}
	g_array_unref(scope->patterns);
	g_array_unref(scope->path_maps);
	g_ptr_array_unref(scope->roots);
	g_free(scope);
}

/* Returns what follows the folder @prefix in @path, or NULL. "" holds every relative path. */
static const char *below(const char *path, const char *prefix)
{
	size_t length = strlen(prefix);

	if (!length)
		return *path == '/' ? NULL : path;
	if (strncmp(path, prefix, length) != 0)
		return NULL;
	return !path[length] || path[length] == '/' || prefix[length - 1] == '/' ? path + length
										 : NULL;
}

/* Returns a new string: @normal under the map with the longest OLD. NULL if none applies. */
static char *apply_path_maps(const struct scope *scope, const char *normal)
{
	const struct path_map *best = NULL;

	FOR_EACH(struct path_map, map, scope->path_maps)
		if (below(normal, map->from) && (!best || strlen(map->from) >= strlen(best->from)))
			best = map;
	return best ? g_build_filename(best->to, below(normal, best->from), NULL) : NULL;
}

/* Returns the file that @path means from @root, or NULL. With links resolved, it has one name. */
static char *find_from(const struct scope *scope, const char *root, const char *path)
{
	g_autofree char *normal = path_normalize(path);
	g_autofree char *full = apply_path_maps(scope, normal);

	if (!full)
		full = g_build_filename(*path == '/' ? "" : root, path, NULL);
	/* The build folder in "build/../src/a.c" may be gone. */
	for (int attempt = 0; attempt < 2; attempt++) {
		g_autofree char *tried = attempt ? path_normalize(full) : g_strdup(full);

		if (g_file_test(tried, G_FILE_TEST_IS_REGULAR))
			return realpath(tried, NULL);
	}
	return NULL;
}

/*
 * Sets @recorded to the normalised path that the compiler meant, and returns where the file is now.
 *
 * DWARF takes a relative @name from the unit's @directory. But -fdebug-prefix-map=ROOT=. also turns
 * absolute names into relative ones, which start from ROOT. Only the disk tells the two apart.
 */
static char *locate(const struct scope *scope, const char *directory, const char *name,
		    char **recorded)
{
	bool is_relative = directory && *name != '/';
	bool is_dotted = g_str_has_prefix(name, "./");
	g_autofree char *joined = g_build_filename(is_relative ? directory : "", name, NULL);
	const char *readings[] = { joined, NULL, NULL };
	g_autofree char *moved = NULL;

	if (is_relative && (is_dotted || *directory != '/')) {
		/* Nobody types "./src/a.c", but "-I." does give "./config.h". */
		bool is_likelier = is_dotted && *directory != '/' && strchr(name + 2, '/');

		readings[!is_likelier] = name;
		readings[is_likelier] = joined;
	}
	FOR_EACH_POINTER(const char, root, scope->roots) {
		for (const char **reading = readings; *reading; reading++) {
			char *found = find_from(scope, root, *reading);

			if (found) {
				*recorded = path_normalize(*reading);
				return found;
			}
		}
	}
	*recorded = path_normalize(readings[0]);
	moved = apply_path_maps(scope, *recorded);
	return path_normalize(moved ?: *recorded);
}

bool scope_see_image(struct scope *scope, const char *path)
{
	g_autofree char *folder = is_system_image(path) ? g_strdup("") : g_strdup(path);
	bool matched = false;

	while (path_go_up(folder))
		add_root(scope, folder);
	FOR_EACH(struct pattern, pattern, scope->patterns)
		if (path_matches(path, pattern->glob))
			pattern->matches_image = matched = true;
	return matched;
}

void scope_see_source(struct scope *scope, const char *path)
{
	g_autofree char *normal = NULL;
	g_autofree char *located = locate(scope, NULL, path, &normal);

	FOR_EACH(struct pattern, pattern, scope->patterns)
		if (path_matches(normal, pattern->glob) || path_matches(located, pattern->glob))
			pattern->matches_source = true;
}

static bool is_about_images(const struct pattern *pattern)
{
	return pattern->matches_image && !pattern->matches_source;
}

enum verdict {
	UNDECIDED,
	INCLUDED,
	EXCLUDED
};

static enum verdict judge(const struct scope *scope, bool is_image, const char *path,
			  const char *alias)
{
	bool restricted = false, included = false;

	FOR_EACH(struct pattern, pattern, scope->patterns) {
		bool matches;

		if (is_image != is_about_images(pattern))
			continue;
		matches = path_matches(path, pattern->glob) || path_matches(alias, pattern->glob);
		if (matches && pattern->excludes)
			return EXCLUDED;
		restricted |= !pattern->excludes;
		included |= matches;
	}
	if (!restricted)
		return UNDECIDED;
	return included ? INCLUDED : EXCLUDED;
}

bool scope_includes_sources(const struct scope *scope)
{
	FOR_EACH(struct pattern, pattern, scope->patterns)
		if (!pattern->excludes && !is_about_images(pattern))
			return true;
	return false;
}

bool scope_names_image(const struct scope *scope, const char *path)
{
	return judge(scope, true, path, path) == INCLUDED;
}

bool scope_has_image(const struct scope *scope, const char *path, bool by_default)
{
	enum verdict verdict = judge(scope, true, path, path);

	return verdict == UNDECIDED ? by_default : verdict == INCLUDED;
}

enum source_standing scope_locate(const void *scope, const char *directory, const char *name,
				  char **located)
{
	g_autofree char *recorded = NULL;
	enum verdict verdict;

	*located = locate(scope, directory, name, &recorded);
	verdict = judge(scope, false, recorded, *located);
	if (verdict == INCLUDED)
		return SOURCE_IN_SCOPE;
	return (verdict == UNDECIDED ? 0 : SOURCE_EXCLUDED) |
	       (is_system_source(recorded, *located) ? SOURCE_OF_SYSTEM : 0);
}

/* A debug file elsewhere does not count: looking for one may take a download. */
static bool has_own_dwarf(const struct image *image)
{
	g_autoptr(Elf) elf = identity_open_elf(image->contents);

	return elf && section_find(elf, "debug_line").data;
}

/* Distributions strip their libraries, and do not install the sources where they were built. */
static bool was_built_here(const struct scope *scope, struct image_store *store,
			   const struct counts_image *traced)
{
	const struct image *image = image_store_find(store, traced->path, &traced->id, NULL);
	AUTO(image_debug) debug = NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!image || !has_own_dwarf(image))
		return false;
	debug = image_debug_open(store, image, traced->path, NULL);
	while (debug && debug->dwarf &&
	       !dwarf_get_units(debug->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Attribute attribute;
		const char *directory =
			dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
		g_autofree char *recorded = NULL;
		g_autofree char *located =
			locate(scope, directory, dwarf_diename(&die) ?: "", &recorded);

		if (g_file_test(located, G_FILE_TEST_IS_REGULAR) &&
		    !is_system_source(recorded, located))
			return true;
	}
	return false;
}

bool scope_is_users_image(const struct scope *scope, struct image_store *store,
			  const struct counts_image *traced)
{
	if (is_test_tool(traced->path))
		return false;
	return traced->executable || !is_system_image(traced->path) ||
	       was_built_here(scope, store, traced);
}
