// SPDX-License-Identifier: GPL-2.0-only
#include "base/path.h"

#include <fnmatch.h>
#include <glib.h>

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

bool path_go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || slash == path)
		return false;
	*slash = 0;
	return true;
}

char *path_resolve(const char *directory, const char *path)
{
	g_autofree char *joined =
		g_build_filename(directory && *path != '/' ? directory : "", path, NULL);

	return path_normalize(joined);
}
