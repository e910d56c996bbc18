// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/text.h"
#include "counts/describe.h"
#include "coverage/summary.h"
#include "report/paths.h"

#include <inttypes.h>
#include <string.h>

static void append_text(GString *out, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);
	g_autoptr(GString) allowed = g_string_new(escaped);

	/* XML has no way to spell these two characters. */
	g_string_replace(allowed, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
	g_string_replace(allowed, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
	g_string_append(out, allowed->str);
}

static void append_attribute(GString *out, const char *name, const char *value)
{
	g_string_append_printf(out, " %s=\"", name);
	append_text(out, value);
	g_string_append_c(out, '"');
}

/* Whole numbers keep the locale's decimal point out. Cobertura itself rates 0 of 0 as 1. */
static void append_rate(GString *out, const char *name, struct ratio ratio)
{
	uint64_t rate = ratio.total ? 10000 * ratio.covered / ratio.total : 10000;

	g_string_append_printf(out, " %s=\"%" PRIu64 ".%04" PRIu64 "\"", name, rate / 10000,
			       rate % 10000);
}

static void append_rates(GString *out, struct summary summary)
{
	append_rate(out, "line-rate", summary.of[ITEM_LINE]);
	append_rate(out, "branch-rate", summary.of[ITEM_BRANCH]);
	g_string_append(out, " complexity=\"0\">\n");
}

/* A new array with the ratio of branch directions for each of @file's lines. */
static struct ratio *branches_by_line(const struct coverage_file *file)
{
	struct ratio *ratios = g_new0(struct ratio, file->lines->len);

	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		size_t index = first_line_from(file, branch->line);

		if (index == file->lines->len || line_number_at(file, index) != branch->line)
			continue;
		ratio_add(&ratios[index], branch->true_count, false);
		ratio_add(&ratios[index], branch->false_count, false);
	}
	return ratios;
}

static void append_line(GString *out, uint32_t line, uint64_t count, struct ratio branches)
{
	g_string_append_printf(out, "<line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"%s\"", line,
			       count, branches.total ? "true" : "false");
	if (branches.total)
		g_string_append_printf(
			out, " condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64 ")\"",
			100 * branches.covered / branches.total, branches.covered, branches.total);
	g_string_append(out, "/>\n");
}

/* A method holds only its entry: its lines are the class's, and instances share them. */
static void append_method(GString *out, const struct coverage_function *function)
{
	struct summary summary = { 0 };

	ratio_add(&summary.of[ITEM_LINE], function->count, false);
	summary.of[ITEM_BRANCH] = summary.of[ITEM_LINE];
	g_string_append(out, "<method");
	append_attribute(out, "name", function->name);
	append_attribute(out, "signature", "");
	append_rates(out, summary);
	g_string_append(out, "<lines>\n");
	append_line(out, function->line, function->count, (struct ratio){ 0 });
	g_string_append(out, "</lines>\n</method>\n");
}

static void append_class(GString *out, const struct coverage_file *file, size_t common)
{
	const struct coverage_line *lines = (void *)file->lines->data;
	g_autofree struct ratio *branches = branches_by_line(file);

	g_string_append(out, "<class");
	append_attribute(out, "name", file->path + common);
	append_attribute(out, "filename", file->path + common);
	append_rates(out, summary_of_file(file));
	g_string_append(out, "<methods>\n");
	FOR_EACH(const struct coverage_function, function, file->functions)
		append_method(out, function);
	g_string_append(out, "</methods>\n<lines>\n");
	for (size_t i = 0; i < file->lines->len; i++)
		append_line(out, lines[i].line, lines[i].count, branches[i]);
	g_string_append(out, "</lines>\n</class>\n");
}

static int compare_folders(const void *left, const void *right)
{
	const struct coverage_file *const *a = left, *const *b = right;
	g_autofree char *a_folder = g_path_get_dirname((*a)->path);
	g_autofree char *b_folder = g_path_get_dirname((*b)->path);

	return strcmp(a_folder, b_folder);
}

/* Each folder is a package. */
static void append_packages(GString *out, const struct ptcov_coverage *coverage, size_t common)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	const struct coverage_file **files;

	g_ptr_array_extend(sorted, coverage->files, NULL, NULL);
	g_ptr_array_sort(sorted, compare_folders);
	files = (void *)sorted->pdata;
	for (size_t first = 0, end; first < sorted->len; first = end) {
		g_autofree char *folder = g_path_get_dirname(files[first]->path + common);
		struct summary summary = { 0 };

		for (end = first;
		     end < sorted->len && !compare_folders(&files[first], &files[end]);)
			summary_add_file(&summary, files[end++]);
		g_string_append(out, "<package");
		append_attribute(out, "name", folder);
		append_rates(out, summary);
		g_string_append(out, "<classes>\n");
		for (size_t i = first; i < end; i++)
			append_class(out, files[i], common);
		g_string_append(out, "</classes>\n</package>\n");
	}
}

void export_cobertura(const struct view *view, GString *out)
{
	const struct coverage_file *first = view->total->files->pdata[0];
	struct summary summary = summary_of_coverage(view->total);
	size_t common = paths_common_length(view->total);
	g_autofree char *root = g_strndup(first->path, common);
	g_autoptr(GString) loss = g_string_new(NULL);

	counts_describe_trace(view->counts, loss);
	g_string_append_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<!DOCTYPE coverage SYSTEM \"http://cobertura.sourceforge.net/xml/coverage-04.dtd\">\n"
		"<!-- %s -->\n"
		"<coverage version=\"ptcov-perf " PTCOV_VERSION "\" timestamp=\"0\""
		" lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64 "\""
		" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64 "\"",
		g_strchomp(loss->str), summary.of[ITEM_LINE].covered, summary.of[ITEM_LINE].total,
		summary.of[ITEM_BRANCH].covered, summary.of[ITEM_BRANCH].total);
	append_rates(out, summary);
	g_string_append(out, "<sources>\n<source>");
	append_text(out, common ? root : ".");
	g_string_append(out, "</source>\n</sources>\n<packages>\n");
	append_packages(out, view->total, common);
	g_string_append(out, "</packages>\n</coverage>\n");
}
