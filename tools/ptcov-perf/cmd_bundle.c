// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "bundle/bundle.h"
#include "inputs.h"

static char *output;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to FILE (ptcov.tar.zst)",
	  "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int run(const struct command *command, char **argv)
{
	const GOptionEntry *const groups[] = { entries, search_entries, jobs_entries, NULL };
	g_auto(GStrv) operands = cli_parse(command, argv, groups);
	AUTO_INPUTS inputs = { .output = output ?: "ptcov.tar.zst" };
	char *input = *operands ?: "perf.data";
	g_autoptr(GString) archive = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (g_strv_length(operands) > 1)
		return cli_usage_error(command,
				       "a bundle holds one file; 'merge' the counts first");
	status = inputs_load(&inputs, (char *[]){ input, NULL });
	if (status)
		return status;
	ptcov_log_loss(inputs.session, inputs.counts);
	archive = bundle_pack(inputs.last_path, inputs.counts, session_store(inputs.session),
			      &cli_warnings, &error);
	return archive ? inputs_write(&inputs, archive) : cli_fail(error);
}

static const struct command bundle = {
	.name = "bundle",
	.operands = "[PERF_DATA|COUNTS]",
	.summary = "Pack a recording or counts with its binaries and debug files.",
	.example = "ptcov-perf bundle -o incident.tar.zst perf.data",
	.run = run,
};
REGISTER_COMMAND(bundle);
