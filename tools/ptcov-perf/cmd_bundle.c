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

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	AUTO_INPUTS inputs = { .session = session, .output = output ?: "ptcov.tar.zst" };
	AUTO(output_stream) archive = NULL;

	if (g_strv_length(operands) > 1)
		return usage_error(error, "a bundle holds one file; 'merge' the counts first");
	if (!inputs_load(&inputs, (char *[]){ *operands ?: "perf.data", NULL }, error))
		return false;
	ptcov_log_loss(session, inputs.counts);
	archive = cli_open(inputs.output, error);
	return archive && bundle_pack(inputs.last_path, inputs.counts, session_store(session),
				      &cli_warnings, archive, error);
}

static const struct command bundle = {
	.name = "bundle",
	.operands = "[PERF_DATA|COUNTS]",
	.summary = "Pack a recording or counts with its binaries and debug files.",
	.example = "ptcov-perf bundle -o incident.tar.zst perf.data",
	.options = { entries },
	.session_options = OPTIONS_SEARCH | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(bundle);
