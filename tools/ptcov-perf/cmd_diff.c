// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/diff.h"
#include "source_flags.h"

static char *patch;

static const GOptionEntry entries[] = {
	{ "patch", 0, 0, G_OPTION_ARG_FILENAME, &patch,
	  "Compare only the lines that this diff adds", "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int run(const struct command *command, int argc, char **argv)
{
	const GOptionEntry *const groups[] = { entries, image_search_entries, source_scope_entries,
					       NULL };
	g_auto(GStrv) operands = cli_parse(command, argc, argv, groups);
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS good = { .patch_path = patch };
	AUTO_INPUTS bad = { 0 };
	g_autoptr(GError) error = NULL;
	int status;

	if (g_strv_length(operands) != 2)
		return cli_usage_error(command, "name two counts files");
	status = inputs_map(&good, (char *[]){ operands[0], NULL }, true);
	if (status)
		return status;
	/* A patch from a pipe can be read only once. */
	bad.patch = g_steal_pointer(&good.patch);
	status = inputs_map(&bad, operands + 1, true);
	if (status)
		return status;
	if (!good.view->total->files->len && !view_check_not_empty(bad.view, &error))
		return cli_fail(error);
	report_diff((struct diff_side[]){ { operands[0], good.view }, { operands[1], bad.view } },
		    out);
	return inputs_write(&good, out);
}

static const struct command diff = {
	.name = "diff",
	.operands = "GOOD BAD",
	.summary = "Show the functions, lines and branches that only one of two runs ran.",
	.example = "ptcov-perf diff good.counts bad.counts",
	.run = run,
};
REGISTER_COMMAND(diff);
