// SPDX-License-Identifier: GPL-2.0-only
#include "report/labels.h"

#include "base/text.h"
#include "report/names.h"
#include "report/paths.h"
#include "report/points.h"

#include <stdlib.h>
#include <string.h>

/* Lines, or a function, that a question is about. */
struct probe {
	const struct coverage_file *file;
	uint32_t first, last;
	const char *function;
};

GPtrArray *labels_of_view(const struct view *view, GError **error)
{
	g_autoptr(GPtrArray) labels = counts_labels(view->counts);

	if (labels->len && *(const char *)labels->pdata[labels->len - 1])
		return g_steal_pointer(&labels);
	fail(error, ERROR_EMPTY, "the counts have no labels; decode with --label or --split-by");
	return NULL;
}

void labels_list(const GPtrArray *labels, GString *out)
{
	FOR_EACH_POINTER(const char, label, labels) {
		g_autofree char *printable = text_printable(*label ? label : "(no label)");

		g_string_append_printf(out, "%s\n", printable);
	}
}

static bool probe_ran(const struct probe *probe, const struct ptcov_coverage *coverage)
{
	const struct coverage_file *file =
		g_hash_table_lookup(coverage->files_by_path, probe->file->path);
	const struct coverage_line *lines;

	if (!file)
		return false;
	if (probe->function) {
		FOR_EACH(const struct coverage_function, function, file->functions)
			if (function->count && !strcmp(function->name, probe->function))
				return true;
	}
	/* A snapshot may see a function's lines and not its entry. */
	lines = (void *)file->lines->data;
	for (size_t i = first_line_from(file, probe->first);
	     i < file->lines->len && lines[i].line <= probe->last; i++)
		if (lines[i].count)
			return true;
	return false;
}

static GPtrArray *labels_that_ran(const struct view *view, const GArray *probes, GError **error)
{
	g_autoptr(GPtrArray) labels = labels_of_view(view, error);
	GPtrArray *found = labels ? g_ptr_array_new() : NULL;

	for (size_t i = 0; labels && probes->len && i < labels->len; i++) {
		AUTO(ptcov_coverage) coverage = view_of_label(view, labels->pdata[i]);
		bool ran = false;

		FOR_EACH(const struct probe, probe, probes)
			ran = ran || probe_ran(probe, coverage);
		if (ran)
			g_ptr_array_add(found, labels->pdata[i]);
	}
	return found;
}

static void add_probe(GArray *probes, struct probe probe)
{
	g_array_append_val(probes, probe);
}

static uint32_t line_at(const struct coverage_file *file, size_t index)
{
	return g_array_index(file->lines, struct coverage_line, index).line;
}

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
	if (line_at(file, next) != line)
		return fail(error, ERROR_NOT_FOUND,
			    "%s:%u: no code was watched on this line; the next with code is %u",
			    file->path, line, line_at(file, next));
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

static bool probe_function(const struct view *view, const char *name, GArray *probes,
			   GError **error)
{
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		FOR_EACH(const struct coverage_function, function, file->functions)
			if (name_matches(function->name, name))
				add_probe(probes, (struct probe){ file, function->line,
								  owns_its_lines(file, function)
									  ? function->end_line
									  : 0,
								  function->name });
	if (probes->len > 1)
		warning_emit(view->warnings, "%s: %u functions have this name, and all are counted",
			     name, probes->len);
	return probes->len ||
	       fail(error, ERROR_NOT_FOUND,
		    "%s: no such function has code; check the name, or give FILE:LINE", name);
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

static bool is_inside_function(const struct coverage_file *file, uint32_t first, uint32_t last)
{
	FOR_EACH(const struct coverage_function, function, file->functions)
		if (function->line <= first && last <= function->end_line)
			return true;
	return false;
}

/* A change to lines without code may affect the code around it or, outside functions, any. */
static struct probe probe_of_change(const struct coverage_file *file,
				    const struct patch_change *change)
{
	uint32_t end = change->line + change->length;
	size_t first = first_line_from(file, change->line), next = first_line_from(file, end);
	struct probe probe = { file, change->line, end - 1, NULL };

	if (first == next || line_at(file, first) > probe.first)
		probe.first = first ? line_at(file, first - 1) : 0;
	if (first == next || line_at(file, next - 1) < probe.last)
		probe.last = next < file->lines->len ? line_at(file, next) : UINT32_MAX;
	if (!is_inside_function(file, probe.first, probe.last))
		return (struct probe){ file, 0, UINT32_MAX, NULL };
	return probe;
}

GPtrArray *labels_touched(const struct view *view, const struct patch *patch, enum patch_side side,
			  GError **error)
{
	g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
	AUTO(path_index) index = path_index_new(view->total);

	FOR_EACH_POINTER(const struct patch_file, changed, patch->files[side]) {
		g_autoptr(GPtrArray) files = path_index_find(index, changed->path);

		if (!files->len && path_is_included(changed->path)) {
			warning_emit(
				view->warnings,
				"%s: a header without code may affect any label, so all are selected",
				changed->path);
			return labels_of_view(view, error);
		}
		if (!files->len)
			warning_emit(view->warnings,
				     "%s: it has no code in the counts, so which labels its change "
				     "affects is unknown",
				     changed->path);
		FOR_EACH_POINTER(const struct coverage_file, file, files)
			FOR_EACH(const struct patch_change, change, changed->changes)
				add_probe(probes, probe_of_change(file, change));
	}
	return labels_that_ran(view, probes, error);
}
