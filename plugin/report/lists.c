// SPDX-License-Identifier: GPL-2.0-only
#include "report/lists.h"

#include "base/array.h"
#include "base/names.h"
#include "base/text.h"
#include "report/source_text.h"

#include <inttypes.h>

#define MAX_QUOTED 60

struct row {
	size_t size;
	const char *path;
	uint32_t line, column;
	char *text;
};

struct lister {
	GArray *rows; /* struct row */
	bool is_partial;
	const struct coverage_file *file;
	uint32_t *missed_before; /* for each index into the file's lines, and for their end */
};

struct report_list {
	const char *name;
	void (*add_rows)(struct lister *lister);
};

/* @place gives all of the row but its path and its text. */
G_GNUC_PRINTF(3, 4)
static void add_row(struct lister *lister, struct row place, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	place.text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	place.path = lister->file->path;
	g_array_append_val(lister->rows, place);
}

static enum coverage_state line_state(const struct coverage_file *file, size_t index)
{
	const struct coverage_line *line = &g_array_index(file->lines, struct coverage_line, index);

	return state_of(line->count, line->at_least);
}

static size_t missed_between(const struct lister *lister, uint32_t first, uint32_t last)
{
	return lister->missed_before[first_line_from(lister->file, MAX(first, last) + 1ULL)] -
	       lister->missed_before[first_line_from(lister->file, first)];
}

static void add_functions(struct lister *lister)
{
	FOR_EACH(const struct coverage_function, function, lister->file->functions) {
		g_autofree char *name = NULL;
		size_t size;

		if (state_of(function->count, function->at_least) != STATE_MISSED)
			continue;
		name = name_for_people(function->name);
		size = missed_between(lister, function->line, function->end_line);
		add_row(lister, (struct row){ size, .line = function->line },
			"%s was %s (%zu line%s)", name,
			lister->is_partial ? "not observed to be called" : "never called", size,
			plural(size));
	}
}

/* Adds each run of lines in @state, but for those that @skipped marks by their index. */
static void add_runs(struct lister *lister, enum coverage_state state, const bool *skipped,
		     const char *verdict)
{
	const struct coverage_file *file = lister->file;

	for (size_t first = 0, end; first < file->lines->len; first = end + 1) {
		end = first;
		while (end < file->lines->len && line_state(file, end) == state &&
		       !(skipped && skipped[end]))
			end++;
		if (end > first)
			add_row(lister,
				(struct row){ end - first, .line = line_number_at(file, first) },
				"%zu line%s %s, up to line %u", end - first, plural(end - first),
				verdict, line_number_at(file, end - 1));
	}
}

/* Lists only the outermost of nested regions. Code that has no regions is listed by its lines. */
static void add_regions(struct lister *lister)
{
	const char *verdict = lister->is_partial ? "not observed" : "not run";
	const struct coverage_file *file = lister->file;
	g_autofree bool *listed = g_new0(bool, file->lines->len);
	const struct source_span *outer = NULL;
	size_t next = 0;

	FOR_EACH(const struct coverage_region, region, file->regions) {
		const struct source_span *span = &region->span;
		struct row place = { .line = span->line, .column = span->column };

		if (region->is_gap || state_of(region->count, region->at_least) != STATE_MISSED ||
		    (outer && span_ends_within(span, outer)))
			continue;
		outer = span;
		place.size = missed_between(lister, span->line, span->end_line);
		if (place.size)
			add_row(lister, place, "%zu line%s %s, up to line %u", place.size,
				plural(place.size), verdict, span->end_line);
		else
			add_row(lister, place, "part of a line %s, up to %u:%u", verdict,
				span->end_line, span->end_column);
		next = MAX(next, first_line_from(file, span->line));
		while (next < file->lines->len && line_number_at(file, next) <= span->end_line)
			listed[next++] = true;
	}
	add_runs(lister, STATE_MISSED, listed, verdict);
}

/* The text of a condition after a colon, or "" if it is not known. */
static char *quote_condition(const struct source_text *text, const struct coverage_branch *branch)
{
	struct text_line line = source_text_line(text, branch->line);
	size_t end = branch->end_line == branch->line ? branch->end_column - 1U : line.length;
	size_t start = branch->column - 1U;
	bool is_cut = branch->end_line != branch->line || end - start > MAX_QUOTED;

	if (!branch->end_line || start >= end || end > line.length)
		return g_strdup("");
	return g_strdup_printf(": %.*s%s", (int)MIN(end - start, MAX_QUOTED), line.bytes + start,
			       is_cut ? " ..." : "");
}

static void add_branches(struct lister *lister)
{
	AUTO(source_text) text = source_text_read(lister->file->path);

	FOR_EACH(const struct coverage_branch, branch, lister->file->branches) {
		bool was_true = branch->true_count;
		bool is_other_exact = !(was_true ? branch->false_at_least : branch->true_at_least);
		struct row place = { .line = branch->line, .column = branch->column };
		const char *other = was_true ? "false" : "true";
		g_autofree char *condition = NULL;

		if (was_true == (branch->false_count > 0) || !is_other_exact)
			continue;
		condition = quote_condition(text, branch);
		if (branch->source_sense)
			add_row(lister, place, "%s %s%s",
				lister->is_partial ? "not observed to be" : "never", other,
				condition);
		else
			add_row(lister, place, "%s only one way",
				lister->is_partial ? "observed to go" : "went");
	}
}

static void add_unknown(struct lister *lister)
{
	add_runs(lister, STATE_UNKNOWN, NULL, "unknown");
	FOR_EACH(const struct coverage_function, function, lister->file->functions) {
		g_autofree char *name = NULL;

		if (!is_unknown_count(function->count, function->at_least))
			continue;
		name = name_for_people(function->name);
		add_row(lister, (struct row){ .line = function->line },
			"unknown whether %s was called", name);
	}
	FOR_EACH(const struct coverage_branch, branch, lister->file->branches) {
		bool lacks_true = is_unknown_count(branch->true_count, branch->true_at_least);
		bool lacks_false = is_unknown_count(branch->false_count, branch->false_at_least);

		if (lacks_true || lacks_false)
			add_row(lister,
				(struct row){ .line = branch->line, .column = branch->column },
				"unknown whether the condition was ever %s%s%s",
				lacks_true ? "true" : "", lacks_true && lacks_false ? " or " : "",
				lacks_false ? "false" : "");
	}
}

static void add_unlinked(struct lister *lister)
{
	FOR_EACH(const struct coverage_unlinked, function, lister->file->unlinked)
		add_row(lister, (struct row){ .line = function->line }, "%s is in no binary",
			function->name);
}

const struct report_list *report_list_find(const char *name, GError **error)
{
	static const struct report_list lists[] = {
		{ "functions", add_functions }, { "regions", add_regions },
		{ "branches", add_branches },	{ "unknown", add_unknown },
		{ "unlinked", add_unlinked },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		if (!strcmp(lists[i].name, name))
			return &lists[i];
	fail(error, ERROR_USAGE, "--list: '%s' is not " LIST_NAMES, name);
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(b->size, a->size) ?: strcmp(a->path, b->path);

	return order ?: COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

void report_list(const struct report_list *list, const struct ptcov_coverage *coverage,
		 GString *out)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		g_autofree uint32_t *missed = g_new0(uint32_t, file->lines->len + 1);

		for (size_t i = 0; i < file->lines->len; i++)
			missed[i + 1] = missed[i] + (line_state(file, i) == STATE_MISSED);
		list->add_rows(&(struct lister){
			rows, completeness_is_partial(&coverage->completeness), file, missed });
	}
	g_array_sort(rows, compare_rows);
	FOR_EACH(struct row, row, rows) {
		if (row->column)
			text_append_line(out, "%s:%u:%u: %s", row->path, row->line, row->column,
					 row->text);
		else
			text_append_line(out, "%s:%u: %s", row->path, row->line, row->text);
		g_free(row->text);
	}
}
