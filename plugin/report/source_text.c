// SPDX-License-Identifier: GPL-2.0-only
#include "report/source_text.h"

#include "base/file.h"

struct source_text {
	GBytes *contents;
	GArray *lines; /* struct text_line */
};

struct source_text *source_text_read(const char *path)
{
	GBytes *contents = file_map(path, NULL);
	struct source_text *text;
	struct cursor rest;

	if (!contents)
		return NULL;
	text = g_new(struct source_text, 1);
	*text = (struct source_text){ contents,
				      g_array_new(FALSE, FALSE, sizeof(struct text_line)) };
	rest = cursor_of(contents);
	for (struct text_line line; text_next_line(&rest, &line);)
		g_array_append_val(text->lines, line);
	return text;
}

void source_text_free(struct source_text *text)
{
	g_array_unref(text->lines);
	g_bytes_unref(text->contents);
	g_free(text);
}

uint32_t source_text_line_count(const struct source_text *text)
{
	return text ? text->lines->len : 0;
}

struct text_line source_text_line(const struct source_text *text, uint32_t line)
{
	if (!line || line > source_text_line_count(text))
		return (struct text_line){ "", 0 };
	return g_array_index(text->lines, struct text_line, line - 1);
}
