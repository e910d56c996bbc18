// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "export/export.h"
#include "inputs.h"

static char *format, *output, **labels;

static const GOptionEntry entries[] = {
	{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format,
	  "lcov, json, cobertura and more; leave it out to see all", "FORMAT" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
	  "Write to FILE; for llvm, the prefix of its two files", "FILE" },
	{ "label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &labels,
	  "Count only the runs with this label", "NAME" },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	AUTO_INPUTS inputs = { .session = session, .labels = labels };
	const char *path = g_strcmp0(output, "-") != 0 ? output : NULL;

	if (!format)
		return usage_error(error, "choose a --format: " EXPORT_FORMATS);
	if (!export_check_format(format, error))
		return blame_usage(error);

	if (!strcmp(format, "llvm") && g_strcmp0(output, "-") != 0) {
		inputs.prefix = output ?: "ptcov";
		inputs.outputs = PTCOV_OUTPUT_LLVM;
		return inputs_load(&inputs, operands, error) &&
		       session_write(session, inputs.counts, inputs.prefix, inputs.outputs, NULL,
				     error);
	}
	inputs.output = output;
	if (!inputs_load(&inputs, operands, error) ||
	    !session_export(session, inputs.counts, format, path, error))
		return false;
	ptcov_log_loss(session, inputs.counts);
	return true;
}

static const struct command export = {
	.name = "export",
	.operands = "--format FORMAT [COUNTS]...",
	.summary = "Write counts in another tool's format.",
	.example = "ptcov-perf export --format lcov -o ptcov.info ptcov.counts",
	.options = { entries },
	.choice = { "format", EXPORT_FORMATS },
	.session_options = OPTIONS_PATCH | OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(export);
