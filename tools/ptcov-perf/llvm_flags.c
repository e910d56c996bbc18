// SPDX-License-Identifier: GPL-2.0-only
#include "llvm_flags.h"

#include <string.h>

gboolean llvm_implied_flag;

static bool is_one_of(const char *value, const char *digit, const char *word)
{
	return !strcmp(value, digit) || !g_ascii_strcasecmp(value, word);
}

/* Returns NULL for a flag that is switched off. */
static char *respell(const char *word, const GOptionEntry *entry)
{
	const char *name = word + strspn(word, "-");
	size_t length = strcspn(name, "=");
	const char *value = name + length;

	for (; name > word && entry->long_name; entry++) {
		if (length != strlen(entry->long_name) || !g_str_has_prefix(name, entry->long_name))
			continue;
		if (entry->arg == G_OPTION_ARG_NONE && is_one_of(value, "=0", "=false"))
			return NULL;
		if (entry->arg == G_OPTION_ARG_NONE && is_one_of(value, "=1", "=true"))
			value = "";
		return g_strconcat("--", entry->long_name, value, NULL);
	}
	return g_strdup(word);
}

char **llvm_flags_parse(const struct command *command, char **argv, const GOptionEntry *entries)
{
	g_auto(GStrv) words = g_new0(char *, g_strv_length(argv) + 1);
	bool in_options = true;

	for (char **next = words; *argv; argv++) {
		in_options &= strcmp(*argv, "--") != 0;
		*next = in_options ? respell(*argv, entries) : g_strdup(*argv);
		next += *next != NULL;
	}
	return cli_parse(command, words, (const GOptionEntry *[]){ entries, NULL });
}
