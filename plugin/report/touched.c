// SPDX-License-Identifier: GPL-2.0-only
#include "report/paths.h"
#include "report/probe.h"

static bool is_inside_function(const struct coverage_file *file, uint32_t first, uint32_t last)
{
	FOR_EACH(const struct coverage_function, function, file->functions)
		if (function->line <= first && last <= function->end_line)
			return true;
	return false;
}

/* A change to lines without code may affect the code around it. */
static struct probe probe_around(const struct coverage_file *file,
				 const struct patch_change *change)
{
	uint32_t end = change->line + change->length;
	size_t first = first_line_from(file, change->line), next = first_line_from(file, end);
	struct probe probe = { file, change->line, end - 1, NULL };

	if (first == next || line_number_at(file, first) > probe.first)
		probe.first = first ? line_number_at(file, first - 1) : 0;
	if (first == next || line_number_at(file, next - 1) < probe.last)
		probe.last = next < file->lines->len ? line_number_at(file, next) : UINT32_MAX;
	return probe;
}

/* Returns whether all changes lie in functions. Any other may affect the whole file. */
static bool probe_changes(const struct coverage_file *file, const GArray *changes, GArray *probes)
{
	FOR_EACH(const struct patch_change, change, changes) {
		struct probe probe = probe_around(file, change);

		if (!is_inside_function(file, probe.first, probe.last)) {
			add_probe(probes, (struct probe){ file, 0, UINT32_MAX, NULL });
			return false;
		}
		add_probe(probes, probe);
	}
	return true;
}

GPtrArray *labels_touched(const struct view *view, const struct patch *patch, enum patch_side side,
			  GError **error)
{
	g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
	AUTO(path_index) index = path_index_new(view->total);

	FOR_EACH_POINTER(const struct patch_file, changed, patch->files[side]) {
		g_autoptr(GPtrArray) files = path_index_find(index, changed->path);
		bool is_confined = files->len;

		FOR_EACH_POINTER(const struct coverage_file, file, files)
			is_confined &= probe_changes(file, changed->changes, probes);
		/* A macro or a type reaches every file that includes it, and leaves no trace. */
		if (!is_confined && path_is_included(changed->path)) {
			warning_emit(
				view->warnings,
				"%s: a change to a header, outside its functions, may affect any "
				"label, so all are selected",
				changed->path);
			return labels_of_view(view, error);
		}
		if (!files->len)
			warning_emit(view->warnings,
				     "%s: it has no code in the counts, so which labels its change "
				     "affects is unknown",
				     changed->path);
	}
	return labels_that_ran(view, probes, error);
}
