// SPDX-License-Identifier: GPL-2.0-only
#include "source/scope.h"

#include "base/array.h"

#include <fnmatch.h>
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
};

static const char *const system_images[] = {
	"/bin",		"/sbin",      "/lib",	  "/lib32",	"/lib64",     "/libx32",
	"/usr/bin",	"/usr/sbin",  "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libx32",
	"/usr/libexec", "/nix/store", "\\[*\\]",  NULL,
};

static const char *const system_sources[] = {
	"/usr/include",
	"/usr/lib",
	"/usr/lib64",
	"/usr/local/include",
	"/nix/store",
	"include/c++",
	"lib/gcc",
	"lib/clang",
	"sysdeps/x86*/start.S",
	"sysdeps/x86*/crt?.S",
	"<*>",
	/* Rust */
	"/rustc",
	"/rust/deps",
	"/usr/src/rustc-*",
	"rustlib/src",
	".cargo/git",
	"cargo/registry",
	".cargo/registry",
	/* Go */
	"/usr/local/go",
	"/usr/share/go",
	"/usr/share/go-*",
	"/usr/share/gocode",
	"pkg/mod",
	NULL,
};

char *path_normalize(const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, "/", -1);
	GString *result = g_string_new(*path == '/' ? "/" : "");
	size_t floor = result->len;

	for (char **part = parts; *part; part++) {
		bool up = !strcmp(*part, "..");

		if (!**part || !strcmp(*part, "."))
			continue;
		if (up && (result->len > floor || *path == '/')) {
			const char *slash = strrchr(result->str + floor, '/');

			g_string_truncate(result, slash ? (size_t)(slash - result->str) : floor);
			continue;
		}
		if (result->len && result->str[result->len - 1] != '/')
			g_string_append_c(result, '/');
		g_string_append(result, *part);
		if (up)
			floor = result->len;
	}
	return g_string_free(result, FALSE);
}

bool path_matches(const char *path, const char *pattern)
{
	for (const char *tail = path;; tail++) {
		if (!fnmatch(pattern, tail, FNM_LEADING_DIR))
			return true;
		tail = strchr(tail, '/');
		if (!tail || *pattern == '/')
			return false;
	}
}

static bool matches_any(const char *path, const char *const *patterns)
{
	while (*patterns && !path_matches(path, *patterns))
		patterns++;
	return *patterns;
}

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
	struct path_map map;

	if (g_strv_length(sides) != 2)
		return fail(error, ERROR_USAGE, "--path-map %s: no '='; write it as OLD=NEW", text);
	map = (struct path_map){ path_normalize(sides[0]),
				 g_canonicalize_filename(sides[1], NULL) };
	g_array_append_val(scope->path_maps, map);
	return true;
}

struct scope *scope_new(const struct source_scope *options, GError **error)
{
	struct scope *scope = g_new(struct scope, 1);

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

/* Applies the map with the longest OLD, and resolves links so that one file has one name. */
static char *relocate(const struct scope *scope, const char *path, const char *normal)
{
	const struct path_map *best = NULL;
	g_autofree char *moved = NULL;

	FOR_EACH(struct path_map, map, scope->path_maps)
		if (below(normal, map->from) && (!best || strlen(map->from) >= strlen(best->from)))
			best = map;
	if (best)
		path = moved = g_build_filename(best->to, below(normal, best->from), NULL);
	return (*path == '/' ? realpath(path, NULL) : NULL) ?: path_normalize(path);
}

bool scope_see_image(struct scope *scope, const char *path)
{
	bool matched = false;

	FOR_EACH(struct pattern, pattern, scope->patterns)
		if (path_matches(path, pattern->glob))
			pattern->matches_image = matched = true;
	return matched;
}

void scope_see_source(struct scope *scope, const char *path)
{
	g_autofree char *normal = path_normalize(path);
	g_autofree char *located = relocate(scope, path, normal);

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

bool is_system_image(const char *path)
{
	return matches_any(path, system_images);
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

enum source_standing scope_locate(const struct scope *scope, const char *path, char **located)
{
	g_autofree char *normal = path_normalize(path);
	enum verdict verdict;

	*located = relocate(scope, path, normal);
	verdict = judge(scope, false, normal, *located);
	if (verdict != UNDECIDED)
		return verdict == INCLUDED ? SOURCE_IN_SCOPE : SOURCE_EXCLUDED;
	return matches_any(normal, system_sources) ? SOURCE_OF_SYSTEM : SOURCE_IN_SCOPE;
}
