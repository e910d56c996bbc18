// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"
#include "source_flags.h"

#include "source/explain.h"

#include <string.h>

static char *label;

static const GOptionEntry entries[] = {
	{ "label", 0, 0, G_OPTION_ARG_FILENAME, &label, "Count only the run with this label",
	  "NAME" },
	G_OPTION_ENTRY_NULL,
};

/* Cuts ":LINE" off @operand. */
static bool parse_place(char *operand, struct line_question *question)
{
	char *colon = strrchr(operand, ':');
	guint64 line;

	if (!colon || colon == operand ||
	    !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &line, NULL))
		return false;
	*colon = 0;
	*question = (struct line_question){ operand, line, label };
	return true;
}

static bool explain(const char *path, const struct line_question *question, GError **error)
{
	AUTO(image_store) store = image_store_new(&image_search_flags, &cli_warnings);
	AUTO(ptcov_counts) counts = counts_load(path, error);
	g_autoptr(GString) text =
		counts ? source_explain(counts, store, &source_flags, question, error) : NULL;

	return text && cli_write(NULL, text, error);
}

static int run(const struct command *command, int argc, char **argv)
{
	const GOptionEntry *groups[] = { entries, source_scope_entries, image_search_entries,
					 NULL };
	g_auto(GStrv) operands = cli_parse(command, argc, argv, groups);
	unsigned int count = g_strv_length(operands), place = 0;
	g_autoptr(GError) error = NULL;
	struct line_question question;

	while (place < count && !parse_place(operands[place], &question))
		place++;
	if (place == count || count > 2)
		return cli_usage_error(command,
				       "explain takes FILE:LINE, and at most one counts file");
	if (!explain(count == 2 ? operands[!place] : "ptcov.counts", &question, &error))
		return cli_fail(error);
	return STATUS_DONE;
}

static const struct command command = {
	.name = "explain",
	.operands = "FILE:LINE [COUNTS]",
	.summary = "Say why a line has its count, and show the code behind it",
	.example = "ptcov-perf explain parser.c:120 ptcov.counts",
	.run = run,
};
REGISTER_COMMAND(command);
