// SPDX-License-Identifier: GPL-2.0-only
#include "base/names.h"
#include "report/paths.h"
#include "report/probe.h"

static bool probe_line(const struct view *view, const char *path, uint32_t line, GArray *probes,
		       GError **error)
{
	AUTO(path_index) index = path_index_new(view->total);
	g_autoptr(GPtrArray) files = path_index_find(index, path);
	const struct coverage_file *file;
	size_t next;

	if (!files->len)
		return fail(error, ERROR_NOT_FOUND,
			    "%s: no such source file has code; 'report' lists those that do", path);
	file = files->pdata[0];
	if (files->len > 1)
		return fail(error, ERROR_NOT_FOUND, "%s: it may be %s or %s; give more of the path",
			    path, file->path, ((struct coverage_file *)files->pdata[1])->path);
	next = first_line_from(file, line);
	if (next == file->lines->len)
		return fail(error, ERROR_NOT_FOUND,
			    "%s:%u: no code was watched on or after this line; check the number",
			    file->path, line);
	if (line_number_at(file, next) != line)
		return fail(error, ERROR_NOT_FOUND,
			    "%s:%u: no code was watched on this line; the next with code is %u",
			    file->path, line, line_number_at(file, next));
	add_probe(probes, (struct probe){ file, line, line, NULL });
	return true;
}

/* Whether no other function has a share in the lines of @function, as instances and lambdas do. */
static bool owns_its_lines(const struct coverage_file *file,
			   const struct coverage_function *function)
{
	FOR_EACH(const struct coverage_function, other, file->functions)
		if (other != function && other->line <= function->end_line &&
		    other->end_line >= function->line)
			return false;
	return true;
}

static void probe_matching(const struct view *view, const char *name,
			   bool (*matches)(const char *linkage_name, const char *name),
			   GArray *probes)
{
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files) {
		FOR_EACH(const struct coverage_function, function, file->functions) {
			struct probe probe = { file, function->line, 0, function->name };

			if (!matches(function->name, name))
				continue;
			probe.last = owns_its_lines(file, function) ? function->end_line : 0;
			add_probe(probes, probe);
		}
	}
}

/* When it optimises, gcc names a C++ function of internal linkage without scopes or parameters. */
static bool is_bare_name_of(const char *linkage_name, const char *name)
{
	size_t length = strlen(linkage_name);

	for (const char *at = name; length && (at = strstr(at, linkage_name)); at++)
		if ((at == name || at[-1] == ':') && (!at[length] || at[length] == '('))
			return true;
	return false;
}

static bool probe_function(const struct view *view, const char *name, GArray *probes,
			   GError **error)
{
	probe_matching(view, name, name_matches, probes);
	if (!probes->len) {
		probe_matching(view, name, is_bare_name_of, probes);
		if (probes->len)
			warning_emit(view->warnings,
				     "%s: taken for %s, which has no scope or "
				     "parameters in the debug information",
				     name, g_array_index(probes, struct probe, 0).function);
	}
	if (probes->len > 1)
		warning_emit(view->warnings, "%s: %u functions have this name, and all are counted",
			     name, probes->len);
	return probes->len ||
	       fail(error, ERROR_NOT_FOUND, "%s: no such function has code; %s, or give FILE:LINE",
		    name, strchr(name, '(') ? "leave out the parameters" : "check the name");
}

GPtrArray *labels_covering(const struct view *view, const char *place, GError **error)
{
	g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
	uint32_t line = 0;
	g_autofree char *path = g_strndup(place, place_split(place, &line));
	bool found = *path ? probe_line(view, path, line, probes, error)
			   : probe_function(view, place, probes, error);

	return found ? labels_that_ran(view, probes, error) : NULL;
}
