// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"

static char *output;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the sum to FILE", "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int run(struct ptcov_session *session, char **operands)
{
	AUTO_INPUTS inputs = { .session = session, .output = output };
	g_autoptr(GString) sum = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (!output || !strcmp(output, "-") || !*operands)
		return cli_usage_error("name the counts files, and their sum with -o FILE");
	status = inputs_load(&inputs, operands);
	if (status)
		return status;
	ptcov_log_loss(session, inputs.counts);
	sum = counts_serialize(inputs.counts, &error);
	return sum ? inputs_write(&inputs, sum)
		   : cli_exit_with(STATUS_FAILED, "%s: %s", output, error->message);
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
