// SPDX-License-Identifier: GPL-2.0-only
#include "source/exclusion_markers.h"

#include "base/file.h"
#include "base/text.h"

#define MARKER_CORE "_EXCL_"

static const struct marker_family {
	const char *line, *start, *stop;
	enum line_mark mark;
} families[] = {
	{ "LINE", "START", "STOP", MARK_NO_LINE | MARK_NO_BRANCHES },
	{ "BR_LINE", "BR_START", "BR_STOP", MARK_NO_BRANCHES },
};

struct scanner {
	struct source_file *file;
	const struct warning_sink *warnings;
	uint32_t opened_at[G_N_ELEMENTS(families)]; /* 0 outside a region */
};

static bool has_marker(const char *line, const char *end, const char *kind)
{
	static const char *const tools[] = { "LCOV", "GCOV", "GCOVR" };

	for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
		g_autofree char *marker = g_strconcat(tools[i], MARKER_CORE, kind, NULL);

		if (memmem(line, end - line, marker, strlen(marker)))
			return true;
	}
	return false;
}

/*
 * As in lcov, a region includes the line that starts it and not the line that stops it. It is
 * marked only once it stops, so that a mistyped marker cannot hide the rest of a file from a gate.
 */
static void scan_line(struct scanner *scanner, const char *line, const char *end)
{
	GByteArray *marks = scanner->file->marks;
	bool marked = memmem(line, end - line, MARKER_CORE, strlen(MARKER_CORE));
	uint8_t mark = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		const struct marker_family *family = &families[i];
		uint32_t *opened_at = &scanner->opened_at[i];
		bool starts = marked && has_marker(line, end, family->start);

		if (starts && !*opened_at)
			*opened_at = marks->len;
		if (marked && has_marker(line, end, family->stop)) {
			if (!*opened_at)
				warning_emit(scanner->warnings,
					     "%s:%u: EXCL_%s without EXCL_%s; remove it or add one",
					     scanner->file->path, marks->len, family->stop,
					     family->start);
			for (uint32_t inside = *opened_at; inside && inside < marks->len; inside++)
				marks->data[inside] |= family->mark;
			*opened_at = 0;
		}
		if ((starts && !*opened_at) || (marked && has_marker(line, end, family->line)))
			mark |= family->mark;
	}
	g_byte_array_append(marks, &mark, 1);
}

static void scan(struct scanner *scanner, struct cursor text)
{
	for (struct text_line line; text_next_line(&text, &line);)
		scan_line(scanner, line.bytes, line.bytes + line.length);
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		if (scanner->opened_at[i])
			warning_emit(
				scanner->warnings,
				"%s:%u: EXCL_%s is never closed, so it is ignored; add EXCL_%s",
				scanner->file->path, scanner->opened_at[i], families[i].start,
				families[i].stop);
}

bool marks_read(struct source_file *file, const struct warning_sink *warnings)
{
	g_autoptr(GBytes) contents = file_map(file->path, NULL);
	struct scanner scanner = { .file = file, .warnings = warnings };
	struct cursor text;

	/* There is no line 0. */
	file->marks = g_byte_array_append(g_byte_array_new(), (const uint8_t *)"", 1);
	if (!contents)
		return false;
	text = cursor_of(contents);
	if (text.size && memmem(text.data, text.size, MARKER_CORE, strlen(MARKER_CORE)))
		scan(&scanner, text);
	return true;
}
