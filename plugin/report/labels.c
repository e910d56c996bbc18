// SPDX-License-Identifier: GPL-2.0-only
#include "report/labels.h"

#include "base/text.h"
#include "report/probe.h"

#include <string.h>

GPtrArray *labels_of_counts(const struct ptcov_counts *counts, GError **error)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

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
	const struct coverage_file *file = coverage_find(coverage, probe->file->path);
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

GPtrArray *labels_that_ran(const struct view *view, const GArray *probes, GError **error)
{
	g_autoptr(GPtrArray) labels = labels_of_counts(view->counts, error);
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
