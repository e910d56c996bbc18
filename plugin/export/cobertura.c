// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/file.h"
#include "base/text.h"
#include "counts/describe.h"
#include "coverage/summary.h"
#include "report/paths.h"

#include <inttypes.h>
#include <string.h>

static void write_text(FILE *out, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);
	g_autoptr(GString) allowed = g_string_new(escaped);

	/* XML has no way to spell these two characters. */
	g_string_replace(allowed, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
	g_string_replace(allowed, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
	fputs(allowed->str, out);
}

static void write_attribute(FILE *out, const char *name, const char *value)
{
	fprintf(out, " %s=\"", name);
	write_text(out, value);
	fputc('"', out);
}

/* Whole numbers keep the locale's decimal point out. Cobertura itself rates 0 of 0 as 1. */
static void write_rate(FILE *out, const char *name, struct ratio ratio)
{
	uint64_t rate = ratio.total ? 10000 * ratio.covered / ratio.total : 10000;

	fprintf(out, " %s=\"%" PRIu64 ".%04" PRIu64 "\"", name, rate / 10000, rate % 10000);
}

static void write_rates(FILE *out, struct summary summary)
{
	write_rate(out, "line-rate", summary.of[ITEM_LINE]);
	write_rate(out, "branch-rate", ratio_without_unknown(summary.of[ITEM_BRANCH]));
	fputs(" complexity=\"0\">\n", out);
}

/* A new array with the ratio of the known branch outcomes for each of @file's lines. */
static struct ratio *branches_by_line(const struct coverage_file *file)
{
	struct ratio *ratios = g_new0(struct ratio, file->lines->len);

	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		size_t index = first_line_from(file, branch->line);

		if (index == file->lines->len || line_number_at(file, index) != branch->line)
			continue;
		ratio_add(&ratios[index], branch->true_count, branch->true_at_least);
		ratio_add(&ratios[index], branch->false_count, branch->false_at_least);
		ratios[index] = ratio_without_unknown(ratios[index]);
	}
	return ratios;
}

static void write_line(FILE *out, uint32_t line, uint64_t count, struct ratio branches)
{
	fprintf(out, "<line number=\"%u\" hits=\"%" PRIu64 "\" branch=\"%s\"", line, count,
		branches.total ? "true" : "false");
	if (branches.total)
		fprintf(out, " condition-coverage=\"%" PRIu64 "%% (%" PRIu64 "/%" PRIu64 ")\"",
			100 * branches.covered / branches.total, branches.covered, branches.total);
	fputs("/>\n", out);
}

/* A method holds only its entry: its lines are the class's, and instances share them. */
static void write_method(FILE *out, const struct coverage_function *function)
{
	struct summary summary = { 0 };

	ratio_add(&summary.of[ITEM_LINE], function->count, false);
	summary.of[ITEM_BRANCH] = summary.of[ITEM_LINE];
	fputs("<method", out);
	write_attribute(out, "name", function->name);
	write_attribute(out, "signature", "");
	write_rates(out, summary);
	fputs("<lines>\n", out);
	write_line(out, function->line, function->count, (struct ratio){ 0 });
	fputs("</lines>\n</method>\n", out);
}

/* @root ends with a slash. A file outside it keeps its whole path. */
static const char *path_from(const char *root, const struct coverage_file *file)
{
	return file->path + (g_str_has_prefix(file->path, root) ? strlen(root) : 0);
}

static void write_class(FILE *out, const struct coverage_file *file, const char *root)
{
	const struct coverage_line *lines = (void *)file->lines->data;
	g_autofree struct ratio *branches = branches_by_line(file);

	fputs("<class", out);
	write_attribute(out, "name", path_from(root, file));
	write_attribute(out, "filename", path_from(root, file));
	write_rates(out, summary_of_file(file));
	fputs("<methods>\n", out);
	FOR_EACH(const struct coverage_function, function, file->functions)
		write_method(out, function);
	fputs("</methods>\n<lines>\n", out);
	for (size_t i = 0; i < file->lines->len; i++)
		write_line(out, lines[i].line, lines[i].count, branches[i]);
	fputs("</lines>\n</class>\n", out);
}

static int compare_folders(const void *left, const void *right)
{
	const struct coverage_file *const *a = left, *const *b = right;
	g_autofree char *a_folder = g_path_get_dirname((*a)->path);
	g_autofree char *b_folder = g_path_get_dirname((*b)->path);

	return strcmp(a_folder, b_folder);
}

/* Each folder is a package. */
static void write_packages(FILE *out, const struct ptcov_coverage *coverage, const char *root)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	const struct coverage_file **files;

	g_ptr_array_extend(sorted, coverage->files, NULL, NULL);
	g_ptr_array_sort(sorted, compare_folders);
	files = (void *)sorted->pdata;
	for (size_t first = 0, end; first < sorted->len; first = end) {
		g_autofree char *folder = g_path_get_dirname(path_from(root, files[first]));
		struct summary summary = { 0 };

		for (end = first;
		     end < sorted->len && !compare_folders(&files[first], &files[end]);)
			summary_add_file(&summary, files[end++]);
		fputs("<package", out);
		write_attribute(out, "name", folder);
		write_rates(out, summary);
		fputs("<classes>\n", out);
		for (size_t i = first; i < end; i++)
			write_class(out, files[i], root);
		fputs("</classes>\n</package>\n", out);
	}
}

static bool holds_a_file(const char *root, const struct ptcov_coverage *coverage)
{
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		if (g_str_has_prefix(file->path, root))
			return true;
	return false;
}

/*
 * CI servers look for a file's name from the top of the repository. That is the checkout that we
 * run in, or else the one around all the sources, or else the current folder.
 */
static char *find_root(const struct ptcov_coverage *coverage)
{
	const struct coverage_file *first = coverage->files->len ? coverage->files->pdata[0] : NULL;
	g_autofree char *common =
		g_strndup(first ? first->path : "", paths_common_length(coverage));
	g_autofree char *folder = g_get_current_dir();
	g_autofree char *current = g_strconcat(folder, "/", NULL);
	g_autofree char *ours = file_checkout_of(current), *theirs = file_checkout_of(common);
	const char *candidates[] = { ours, theirs, folder };

	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
		g_autofree char *root = g_strconcat(candidates[i], "/", NULL);

		if (root && holds_a_file(root, coverage))
			return g_steal_pointer(&root);
	}
	return g_steal_pointer(&common);
}

void export_cobertura(const struct view *view, FILE *out)
{
	struct summary summary = summary_of_coverage(view->total);
	struct ratio branches = ratio_without_unknown(summary.of[ITEM_BRANCH]);
	g_autofree char *root = find_root(view->total);
	g_autoptr(GString) loss = g_string_new(NULL);

	counts_describe_trace(view->counts, loss);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<!DOCTYPE coverage SYSTEM \"http://cobertura.sourceforge.net/xml/coverage-04.dtd\">\n"
		"<!-- %s%s -->\n"
		"<coverage version=\"ptcov-perf " PTCOV_VERSION "\" timestamp=\"0\""
		" lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64 "\""
		" branches-covered=\"%" PRIu64 "\" branches-valid=\"%" PRIu64 "\"",
		g_strchomp(loss->str),
		completeness_is_partial(&view->total->completeness)
			? " Part of the run was not seen, so 0 means not observed."
			: "",
		summary.of[ITEM_LINE].covered, summary.of[ITEM_LINE].total, branches.covered,
		branches.total);
	write_rates(out, summary);
	fputs("<sources>\n<source>", out);
	write_text(out, *root ? root : ".");
	fputs("</source>\n</sources>\n<packages>\n", out);
	write_packages(out, view->total, root);
	fputs("</packages>\n</coverage>\n", out);
}
