// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"

static char *output;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the sum to FILE", "FILE" },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	AUTO_INPUTS inputs = { .session = session, .output = output };
	g_autoptr(GString) sum = NULL;

	if (!output || !strcmp(output, "-") || !*operands)
		return usage_error(error, "name the counts files, and their sum with -o FILE");
	if (!inputs_load(&inputs, operands, error))
		return false;
	ptcov_log_loss(session, inputs.counts);
	sum = counts_serialize(inputs.counts, error);
	g_prefix_error(error, "%s: ", output);
	return sum && cli_write(output, sum, error);
}

static const struct command merge = {
	.name = "merge",
	.operands = "-o FILE COUNTS...",
	.summary = "Add up counts files: runs, tests or shards.",
	.example = "ptcov-perf merge -o all.counts tests/*.counts",
	.options = { entries },
	.session_options = OPTIONS_SEARCH | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(merge);
