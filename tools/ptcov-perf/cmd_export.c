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

static int write_llvm(struct ptcov_session *session, char **operands)
{
	AUTO_INPUTS inputs = { .session = session,
			       .prefix = output ?: "ptcov",
			       .outputs = PTCOV_OUTPUT_LLVM,
			       .labels = labels };
	g_autoptr(GError) error = NULL;
	int status = inputs_load(&inputs, operands);

	if (!status &&
	    !session_write(session, inputs.counts, inputs.prefix, inputs.outputs, NULL, &error))
		return cli_fail(error);
	return status;
}

static int write_one_file(struct ptcov_session *session, char **operands)
{
	AUTO_INPUTS inputs = { .session = session, .output = output, .labels = labels };
	const char *path = g_strcmp0(output, "-") != 0 ? output : NULL;
	g_autoptr(GError) error = NULL;
	int status = inputs_load(&inputs, operands);

	if (status)
		return status;
	if (!session_export(session, inputs.counts, format, path, &error))
		return cli_fail(error);
	ptcov_log_loss(session, inputs.counts);
	return STATUS_DONE;
}

static int run(struct ptcov_session *session, char **operands)
{
	g_autoptr(GError) error = NULL;

	if (!format)
		return cli_usage_error("choose a --format: " EXPORT_FORMATS);
	if (!export_check_format(format, &error))
		return cli_usage_error("%s", error->message);
	if (!strcmp(format, "llvm") && g_strcmp0(output, "-") != 0)
		return write_llvm(session, operands);
	return write_one_file(session, operands);
}

static const struct command export = {
	.name = "export",
	.operands = "--format FORMAT [COUNTS]...",
	.summary = "Write counts in another tool's format.",
	.example = "ptcov-perf export --format lcov -o ptcov.info ptcov.counts",
	.options = { entries },
	.session_options = OPTIONS_PATCH | OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(export);
