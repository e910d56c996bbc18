// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"

#include <glib.h>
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
