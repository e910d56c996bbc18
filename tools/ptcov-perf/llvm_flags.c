// SPDX-License-Identifier: GPL-2.0-only
#include "llvm_flags.h"

#include <string.h>

gboolean llvm_implied_flag;

static char *respell(const char *word, const GOptionEntry *entry)
{
	size_t length = strcspn(word, "=");

	for (; word[0] == '-' && entry->long_name; entry++)
		if ((length == 1 + strlen(entry->long_name) &&
		     g_str_has_prefix(word + 1, entry->long_name)) ||
		    (length == 2 && word[1] == entry->short_name && word[2]))
			return g_strconcat("--", entry->long_name, word + length, NULL);
	return g_strdup(word);
}

char **llvm_flags_parse(const struct command *command, int argc, char **argv,
			const GOptionEntry *entries)
{
	g_auto(GStrv) words = g_new0(char *, argc + 1);
	bool in_options = true;

	for (int i = 0; i < argc; i++) {
		in_options &= strcmp(argv[i], "--") != 0;
		words[i] = in_options ? respell(argv[i], entries) : g_strdup(argv[i]);
	}
	return cli_parse(command, argc, words, (const GOptionEntry *[]){ entries, NULL });
}
