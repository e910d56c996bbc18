// SPDX-License-Identifier: GPL-2.0-only
#include "report/markdown.h"

#include <stdbool.h>
#include <string.h>

void markdown_append_text(const char *text, GString *out)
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

void markdown_append_list(const char *lines, GString *out)
{
	g_auto(GStrv) items = g_strsplit(lines, "\n", -1);

	for (char **item = items; *item; item++) {
		if (!**item)
			continue;
		g_string_append(out, "- ");
		markdown_append_text(*item, out);
		g_string_append_c(out, '\n');
	}
}
