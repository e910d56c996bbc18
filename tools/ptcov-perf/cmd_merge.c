// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"

static char *output;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the sum to FILE", "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int run(const struct command *command, char **argv)
{
	const GOptionEntry *const groups[] = { entries, search_entries, jobs_entries, NULL };
	g_auto(GStrv) operands = cli_parse(command, argv, groups);
	AUTO_INPUTS inputs = { .output = output };
	AUTO(ptcov_error) error = NULL;
	int status;

	if (!output || !strcmp(output, "-") || !*operands)
		return cli_usage_error(command,
				       "name the counts files, and their sum with -o FILE");
	status = inputs_load(&inputs, operands);
	if (status)
		return status;
	ptcov_log_loss(inputs.session, inputs.counts);
	return ptcov_counts_save(inputs.counts, output, &error) ? cli_session_fail(error)
								: STATUS_DONE;
}

static const struct command merge = {
	.name = "merge",
	.operands = "-o FILE COUNTS...",
	.summary = "Add up counts files: runs, tests or shards.",
	.example = "ptcov-perf merge -o all.counts tests/*.counts",
	.run = run,
};
REGISTER_COMMAND(merge);
