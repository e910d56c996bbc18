/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_TEXT_H
#define PTCOV_BASE_TEXT_H

#include "base/cursor.h"

#include <glib.h>
#include <stdint.h>

/*
 * Returns a copy of @text that is safe on one line of a terminal or a tab-separated file: control
 * characters and bytes that are not UTF-8 become \xNN. Free it with g_free().
 */
char *text_printable(const char *text);

/* Appends the formatted text, made printable, and a newline. */
void text_append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A new string such as "a, b and 3 more", which names at most @most of the strings in @items. */
char *text_list(const GPtrArray *items, unsigned int most);

/* A new string of @bytes in lower-case hexadecimal. */
char *text_hex(const uint8_t *bytes, size_t size);

/* One line of a text, without its end and without a NUL. */
struct text_line {
	const char *bytes;
	size_t length;
};

/* Takes the next line off @text, unless that is used up. Lines end in LF, CR LF or CR. */
bool text_next_line(struct cursor *text, struct text_line *line);

/* The ending of a noun after @count. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Returns @word as a shell reads it back, quoted only if needed. Free it with g_free(). */
char *text_shell_word(const char *word);

#endif /* PTCOV_BASE_TEXT_H */
