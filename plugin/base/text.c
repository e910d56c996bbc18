// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <string.h>

char *text_printable(const char *text)
{
	GString *out = g_string_new(NULL);

	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(character) && !g_unichar_iscntrl(character)) {
			g_string_append_unichar(out, character);
			text = g_utf8_next_char(text);
		} else {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	return g_string_free(out, FALSE);
}

void text_append_line(GString *out, const char *format, ...)
{
	g_autofree char *text = NULL, *printable = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	printable = text_printable(text);
	g_string_append_printf(out, "%s\n", printable);
}

char *text_list(const GPtrArray *items, unsigned int most)
{
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < MIN(items->len, most); i++)
		g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)items->pdata[i]);
	if (items->len > most)
		g_string_append_printf(out, " and %u more", items->len - most);
	return g_string_free(out, FALSE);
}

char *text_hex(const uint8_t *bytes, size_t size)
{
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(out, "%02x", bytes[i]);
	return g_string_free(out, FALSE);
}

bool text_next_line(struct cursor *text, struct text_line *line)
{
	size_t left = cursor_left(text), length = 0;
	const char *start;

	if (!left)
		return false;
	start = (const char *)text->data + text->offset;
	while (length < left && start[length] != '\n' && start[length] != '\r')
		length++;
	*line = (struct text_line){ start, length };
	length += left - length > 1 && start[length] == '\r' && start[length + 1] == '\n';
	return cursor_skip(text, MIN(length + 1, left));
}

char *text_shell_word(const char *word)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_";
	g_autofree char *printable = text_printable(word);
	GString *out;

	if (*word && !word[strspn(word, plain)])
		return g_strdup(word);
	if (!strcmp(printable, word))
		return g_shell_quote(word);

	/* Only $'...' can spell a control character without printing it. */
	out = g_string_new("$'");
	for (; *word; word++) {
		if (strchr(plain, *word))
			g_string_append_c(out, *word);
		else
			g_string_append_printf(out, "\\x%02x", (unsigned char)*word);
	}
	return g_string_free(g_string_append_c(out, '\''), FALSE);
}
