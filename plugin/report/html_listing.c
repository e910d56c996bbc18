// SPDX-License-Identifier: GPL-2.0-only
#include "report/html_listing.h"

#include "base/array.h"
#include "coverage/segments.h"

#include <inttypes.h>

struct listing {
	const struct coverage_file *file;
	const struct source_text *text;
	bool is_partial;
	GArray *segments;
	size_t next_branch, next_unlinked;
	uint32_t unlinked_end; /* the last line of the unlinked functions that have begun */
	GString *out;
};

void html_append_text(const char *text, ssize_t length, GString *out)
{
	g_autofree char *valid = g_utf8_make_valid(text, length);
	g_autofree char *escaped = g_markup_escape_text(valid, -1);

	g_string_append(out, escaped);
}

const char *html_class_of(enum coverage_state state, bool is_partial)
{
	if (state == STATE_MISSED)
		return is_partial ? "unobserved" : "missed";
	return state == STATE_RAN ? "ran" : "unknown";
}

/* Each state has its own text too, so that none is told by colour alone. */
static void append_count(const struct listing *listing, const char *tag, uint64_t count,
			 bool at_least)
{
	enum coverage_state state = state_of(count, at_least);
	GString *out = listing->out;

	g_string_append_printf(out, "<%s class='%s'>", tag,
			       html_class_of(state, listing->is_partial));
	if (state == STATE_UNKNOWN)
		g_string_append(out, "?");
	else if (state == STATE_MISSED && listing->is_partial)
		g_string_append(out, "not observed");
	else
		g_string_append_printf(out, "%s%" PRIu64, at_least ? "&ge;" : "", count);
	g_string_append_printf(out, "</%s>", tag);
}

static void append_stretch(const struct listing *listing, const char *bytes, size_t length,
			   enum coverage_state state)
{
	size_t blanks = 0;

	while (blanks < length && g_ascii_isspace(bytes[blanks]))
		blanks++;
	if (state == STATE_RAN)
		blanks = length;
	html_append_text(bytes, blanks, listing->out);
	if (blanks == length)
		return;
	g_string_append_printf(listing->out, "<span class='%s'>",
			       html_class_of(state, listing->is_partial));
	html_append_text(bytes + blanks, length - blanks, listing->out);
	g_string_append(listing->out, "</span>");
}

/* Marks the text of each region that did not surely run, or the whole line if it has no regions. */
static void append_code(const struct listing *listing, const struct coverage_line *line,
			struct text_line text)
{
	const GArray *segments = listing->segments;
	size_t first = segment_index_at(segments, line->line, 1);
	size_t last = segment_index_at(segments, line->line, UINT32_MAX);

	if (first == last && !segment_at(segments, first)->region) {
		append_stretch(listing, text.bytes, text.length,
			       state_of(line->count, line->at_least));
		return;
	}
	for (size_t i = first, start = 0, end; i <= last; i++, start = end) {
		const struct coverage_region *region = segment_at(segments, i)->region;

		end = i < last ? MIN(segment_at(segments, i + 1)->column - 1, text.length)
			       : text.length;
		append_stretch(listing, text.bytes + start, end - start,
			       region && !region->is_gap ? state_of(region->count, region->at_least)
							 : STATE_RAN);
	}
}

static void append_branch(const struct listing *listing, const struct coverage_branch *branch)
{
	GString *out = listing->out;

	g_string_append_printf(out, "<div>Branch (%u", branch->line);
	if (branch->column)
		g_string_append_printf(out, ":%u", branch->column);
	g_string_append(out, branch->source_sense ? "): [True: " : "): [Outcome 1: ");
	append_count(listing, "span", branch->true_count, branch->true_at_least);
	g_string_append(out, branch->source_sense ? ", False: " : ", Outcome 2: ");
	append_count(listing, "span", branch->false_count, branch->false_at_least);
	g_string_append(out, "]</div>");
}

static void append_branches(struct listing *listing, uint32_t line)
{
	const GArray *array = listing->file->branches;
	const struct coverage_branch *branches = (void *)array->data;
	size_t first = listing->next_branch;

	for (; listing->next_branch < array->len && branches[listing->next_branch].line <= line;
	     listing->next_branch++) {
		if (listing->next_branch == first)
			g_string_append(listing->out,
					"<tr><td></td><td></td><td class='branches'>");
		append_branch(listing, &branches[listing->next_branch]);
	}
	if (listing->next_branch > first)
		g_string_append(listing->out, "</td></tr>\n");
}

static bool is_unlinked(struct listing *listing, uint32_t line)
{
	const GArray *array = listing->file->unlinked;
	const struct coverage_unlinked *functions = (void *)array->data;

	for (;
	     listing->next_unlinked < array->len && functions[listing->next_unlinked].line <= line;
	     listing->next_unlinked++)
		listing->unlinked_end =
			MAX(listing->unlinked_end, functions[listing->next_unlinked].end_line);
	return line <= listing->unlinked_end;
}

static void append_row(struct listing *listing, uint32_t number)
{
	const struct coverage_line *line = coverage_line_at(listing->file, number);
	struct text_line text = source_text_line(listing->text, number);
	GString *out = listing->out;

	g_string_append_printf(out, "<tr id='L%u'><td><a href='#L%u'>%u</a></td>", number, number,
			       number);
	if (line) {
		append_count(listing, "td", line->count, line->at_least);
		g_string_append(out, "<td>");
		append_code(listing, line, text);
	} else {
		g_string_append(out, is_unlinked(listing, number) ? "<td></td><td class='unlinked'>"
								  : "<td></td><td>");
		html_append_text(text.bytes, text.length, out);
	}
	g_string_append(out, "</td></tr>\n");
	append_branches(listing, number);
}

void html_append_listing(const struct coverage_file *file, const struct source_text *text,
			 bool is_partial, GString *out)
{
	g_autoptr(GArray) segments = segments_of(file->regions);
	struct listing listing = { file, text, is_partial, segments, .out = out };
	uint32_t last = source_text_line_count(text);

	g_string_append(
		out,
		"<table class='listing'>\n<tr><th>Line</th><th>Count</th><th>Source</th></tr>\n");
	for (uint32_t number = 1; number <= last; number++)
		append_row(&listing, number);
	/* A source that is missing or too short hides no count. */
	FOR_EACH(const struct coverage_line, line, file->lines)
		if (line->line > last)
			append_row(&listing, line->line);
	g_string_append(out, "</table>\n");
}
