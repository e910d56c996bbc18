// SPDX-License-Identifier: GPL-2.0-only
#include "report/table.h"

#include "base/text.h"
#include "report/markdown.h"
#include "report/notes.h"
#include "report/paths.h"

#include <inttypes.h>
#include <string.h>

enum column {
	COLUMN_FILE,
	COLUMN_RATIOS, /* for each kind of item, the share that ran and how many are unknown */
	COLUMN_MISSED = COLUMN_RATIOS + 2 * ITEM_KINDS,
	COLUMNS
};

struct row {
	char *cells[COLUMNS]; /* printable */
	struct summary summary;
};

static char *ratio_text(struct ratio ratio, enum report_style style)
{
	g_autofree char *percent = ratio_percent_text(ratio);

	return g_strdup_printf("%" PRIu64 "/%" PRIu64 " %*s", ratio.covered, ratio.total,
			       style == REPORT_MARKDOWN ? 0 : (int)strlen("100.0%"), percent);
}

/* The lines that are in @state. A range runs on over lines without code. */
static char *line_ranges(const struct coverage_file *file, enum coverage_state state)
{
	const struct coverage_line *lines = (void *)file->lines->data;
	GString *out = g_string_new(NULL);

	for (size_t first = 0, end; first < file->lines->len; first = end + 1) {
		for (end = first; end < file->lines->len &&
				  state_of(lines[end].count, lines[end].at_least) == state;)
			end++;
		if (end > first)
			g_string_append_printf(out, "%s%u", out->len ? ", " : "",
					       lines[first].line);
		if (end > first + 1)
			g_string_append_printf(out, "-%u", lines[end - 1].line);
	}
	return g_string_free(out, FALSE);
}

static void clear_row(void *row)
{
	for (size_t column = 0; column < COLUMNS; column++)
		g_free(((struct row *)row)->cells[column]);
}

/* Takes @missed. */
static void add_row(GArray *rows, const char *name, struct summary summary, char *missed,
		    enum report_style style)
{
	struct row row = { { [COLUMN_FILE] = text_printable(name), [COLUMN_MISSED] = missed },
			   summary };

	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		char **cells = &row.cells[COLUMN_RATIOS + 2 * kind];

		cells[0] = ratio_text(summary.of[kind], style);
		cells[1] = g_strdup_printf("%" PRIu64, summary.of[kind].unknown);
	}
	g_array_append_val(rows, row);
}

static GArray *build_rows(const struct ptcov_coverage *coverage, enum report_style style)
{
	const char *last = completeness_is_partial(&coverage->completeness) ? "Lines not observed"
									    : "Missed lines";
	const char *titles[COLUMNS] = { "File",	   "Lines",    "Unknown", "Functions",
					"Unknown", "Branches", "Unknown", last };
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	size_t common = paths_common_length(coverage);
	struct row heading = { 0 };

	g_array_set_clear_func(rows, clear_row);
	for (size_t column = 0; column < COLUMNS; column++)
		heading.cells[column] = g_strdup(titles[column]);
	g_array_append_val(rows, heading);
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		add_row(rows, file->path + common, summary_of_file(file),
			line_ranges(file, STATE_MISSED), style);
	add_row(rows, "Total", summary_of_coverage(coverage), g_strdup(""), style);
	return rows;
}

static int display_width(const char *text)
{
	int width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar character = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
	}
	return width;
}

/* The terminal's codes for red, yellow and green. */
static const char *const colours[] = {
	[GRADE_POOR] = "31", [GRADE_FAIR] = "33", [GRADE_GOOD] = "32"
};

static void append_text_row(const struct row *row, const int *widths, bool in_colour, GString *out)
{
	const char *name = row->cells[COLUMN_FILE], *missed = row->cells[COLUMN_MISSED];

	g_string_append_printf(out, "%s%*s", name, widths[COLUMN_FILE] - display_width(name), "");
	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		const char *colour = in_colour ? colours[ratio_grade(row->summary.of[kind])] : NULL;
		size_t column = COLUMN_RATIOS + 2 * kind;

		if (colour)
			g_string_append_printf(out, "\033[%sm", colour);
		g_string_append_printf(out, "   %*s%s %*s", widths[column], row->cells[column],
				       colour ? "\033[0m" : "", widths[column + 1],
				       row->cells[column + 1]);
	}
	g_string_append_printf(out, "%s%s\n", *missed ? "   " : "", missed);
}

static void append_text_table(const GArray *rows, bool in_colour, GString *out)
{
	int widths[COLUMN_MISSED] = { 0 };

	FOR_EACH(const struct row, row, rows)
		for (size_t column = 0; column < COLUMN_MISSED; column++)
			widths[column] = MAX(widths[column], display_width(row->cells[column]));
	FOR_EACH(const struct row, row, rows)
		append_text_row(row, widths, in_colour, out);
}

static void append_markdown_table(const GArray *rows, GString *out)
{
	for (size_t i = 0; i < rows->len; i++) {
		for (size_t column = 0; column < COLUMNS; column++) {
			const char *cell = g_array_index(rows, struct row, i).cells[column];
			const char *bold = i == rows->len - 1 && *cell ? "**" : "";

			g_string_append_printf(out, "| %s", bold);
			markdown_append_text(cell, out);
			g_string_append_printf(out, "%s ", bold);
		}
		g_string_append(out, "|\n");
		if (!i)
			g_string_append(
				out, "| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |\n");
	}
}

/* A reviewer must be able to tell these from the added lines that were missed. */
static void append_unknown_lines(const struct ptcov_coverage *coverage, size_t common, GString *out)
{
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		g_autofree char *ranges = line_ranges(file, STATE_UNKNOWN);

		if (*ranges)
			text_append_line(out, "Added lines that are unknown in %s: %s",
					 file->path + common, ranges);
	}
}

static void append_notes(const struct view *view, enum report_style style, GString *out)
{
	struct summary summary = summary_of_coverage(view->total);
	size_t common = paths_common_length(view->total);
	g_autoptr(GString) notes = g_string_new(NULL);

	if (view->added) {
		g_string_append(notes, "Only the lines that the patch adds are counted.\n");
		append_unknown_lines(view->total, common, notes);
	}
	if (common)
		text_append_line(notes, "Files are in %.*s", (int)common,
				 ((struct coverage_file *)view->total->files->pdata[0])->path);
	if (summary_has_unknown(&summary))
		g_string_append(
			notes, "Unknown code counts as not covered: we cannot tell whether it ran. "
			       "'--list unknown' names it.\n");
	notes_on_functions(&summary, notes);
	notes_on_evidence(view->total, view->counts, notes);

	g_string_append_c(out, '\n');
	if (style == REPORT_MARKDOWN)
		markdown_append_list(notes->str, out);
	else
		g_string_append(out, notes->str);
}

void report_table(const struct view *view, enum report_style style, GString *out)
{
	g_autoptr(GArray) rows = build_rows(view->total, style);

	if (style == REPORT_MARKDOWN)
		append_markdown_table(rows, out);
	else
		append_text_table(rows, style == REPORT_COLOUR, out);
	append_notes(view, style, out);
}
