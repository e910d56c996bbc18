// SPDX-License-Identifier: GPL-2.0-only
#include "report/report.h"

#include "base/text.h"
#include "coverage/summary.h"
#include "report/paths.h"

#include <inttypes.h>
#include <string.h>

#define GOOD_PERCENT 90
#define FAIR_PERCENT 75

enum column {
	COLUMN_FILE,
	COLUMN_RATIOS,
	COLUMN_MISSED = COLUMN_RATIOS + ITEM_KINDS,
	COLUMNS
};

struct row {
	char *cells[COLUMNS]; /* printable */
	struct summary summary;
};

static char *ratio_text(struct ratio ratio, enum report_style style)
{
	g_autofree char *percent = ratio.total ? ratio_percent_text(ratio) : g_strdup("-");

	return g_strdup_printf("%" PRIu64 "/%" PRIu64 " %*s", ratio.covered, ratio.total,
			       style == REPORT_MARKDOWN ? 0 : (int)strlen("100.0%"), percent);
}

/* A range runs on over lines without code, up to the next line that ran. */
static char *missed_ranges(const struct coverage_file *file)
{
	const struct coverage_line *lines = (void *)file->lines->data;
	GString *out = g_string_new(NULL);

	for (size_t first = 0, end; first < file->lines->len; first = end + 1) {
		for (end = first; end < file->lines->len && !lines[end].count;)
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

	for (size_t kind = 0; kind < ITEM_KINDS; kind++)
		row.cells[COLUMN_RATIOS + kind] = ratio_text(summary.of[kind], style);
	g_array_append_val(rows, row);
}

static GArray *build_rows(const struct ptcov_coverage *coverage, enum report_style style)
{
	static const char *const titles[COLUMNS] = { "File", "Lines", "Functions", "Branches",
						     "Missed lines" };
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	size_t common = paths_common_length(coverage);
	struct row heading = { 0 };

	g_array_set_clear_func(rows, clear_row);
	for (size_t column = 0; column < COLUMNS; column++)
		heading.cells[column] = g_strdup(titles[column]);
	g_array_append_val(rows, heading);
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		add_row(rows, file->path + common, summary_of_file(file), missed_ranges(file),
			style);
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

/* An SGR colour code, or NULL. */
static const char *ratio_colour(struct ratio ratio)
{
	if (!ratio.total)
		return NULL;
	if (ratio_percent(ratio) >= GOOD_PERCENT)
		return "32";
	return ratio_percent(ratio) >= FAIR_PERCENT ? "33" : "31";
}

static void append_text_row(const struct row *row, const int *widths, bool in_colour, GString *out)
{
	const char *name = row->cells[COLUMN_FILE], *missed = row->cells[COLUMN_MISSED];

	g_string_append_printf(out, "%s%*s", name, widths[COLUMN_FILE] - display_width(name), "");
	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		const char *colour = in_colour ? ratio_colour(row->summary.of[kind]) : NULL;

		if (colour)
			g_string_append_printf(out, "\033[%sm", colour);
		g_string_append_printf(out, "   %*s%s", widths[COLUMN_RATIOS + kind],
				       row->cells[COLUMN_RATIOS + kind], colour ? "\033[0m" : "");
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

/* Appends printable @text so that Markdown shows it as it is. */
static void append_markdown(const char *text, GString *out)
{
	for (const char *c = text; *c; c++) {
		bool inside_word = c > text && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);

		if (*c == '<' || *c == '>')
			g_string_append(out, *c == '<' ? "&lt;" : "&gt;");
		else if (strchr("\\`*[]|~&$#@", *c) || (*c == '_' && !inside_word))
			g_string_append_printf(out, "\\%c", *c);
		else
			g_string_append_c(out, *c);
	}
}

static void append_markdown_table(const GArray *rows, GString *out)
{
	for (size_t i = 0; i < rows->len; i++) {
		for (size_t column = 0; column < COLUMNS; column++) {
			const char *cell = g_array_index(rows, struct row, i).cells[column];
			const char *bold = i == rows->len - 1 && *cell ? "**" : "";

			g_string_append_printf(out, "| %s", bold);
			append_markdown(cell, out);
			g_string_append_printf(out, "%s ", bold);
		}
		g_string_append(out, i ? "|\n" : "|\n| --- | ---: | ---: | ---: | --- |\n");
	}
}

static void append_notes(const struct view *view, enum report_style style, GString *out)
{
	size_t common = paths_common_length(view->total);
	g_autoptr(GString) notes = g_string_new(NULL);
	g_auto(GStrv) lines = NULL;

	if (view->patched)
		g_string_append(notes, "Only the lines that the patch adds are counted.\n");
	if (common) {
		const struct coverage_file *first = view->total->files->pdata[0];
		g_autofree char *folder = g_strndup(first->path, common);
		g_autofree char *printable = text_printable(folder);

		g_string_append_printf(notes, "Files are in %s\n", printable);
	}
	view_describe(view, notes);

	g_string_append_c(out, '\n');
	if (style != REPORT_MARKDOWN) {
		g_string_append(out, notes->str);
		return;
	}
	lines = g_strsplit(g_strchomp(notes->str), "\n", -1);
	for (char **line = lines; *line; line++) {
		g_string_append(out, "- ");
		append_markdown(*line, out);
		g_string_append_c(out, '\n');
	}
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
