// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "export/export.h"
#include "inputs.h"

static char *format, *output;

static const GOptionEntry entries[] = {
	{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format, EXPORT_FORMATS, "FORMAT" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
	  "Write to FILE; for llvm, the prefix of its two files", "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int write_llvm(char **operands)
{
	AUTO_INPUTS inputs = { .prefix = output ?: "ptcov", .outputs = PTCOV_OUTPUT_LLVM };
	AUTO(ptcov_error) error = NULL;
	int status = inputs_load(&inputs, operands);

	if (!status && ptcov_export(inputs.session, inputs.counts, format, inputs.prefix, &error))
		return cli_session_fail(error);
	return status;
}

static int write_one_file(char **operands)
{
	AUTO_INPUTS inputs = { .output = output };
	g_autoptr(GString) content = NULL;
	g_autoptr(GError) error = NULL;
	int status = inputs_load(&inputs, operands);

	if (status)
		return status;
	content = session_export(inputs.session, inputs.counts, format, output, &error);
	if (!content)
		return cli_fail(error);
	ptcov_log_loss(inputs.session, inputs.counts);
	return inputs_write(&inputs, content);
}

static int run(const struct command *command, char **argv)
{
	const GOptionEntry *const groups[] = { entries,	      patch_entries, search_entries,
					       scope_entries, jobs_entries,  NULL };
	g_auto(GStrv) operands = cli_parse(command, argv, groups);
	g_autoptr(GError) error = NULL;

	if (!format)
		return cli_usage_error(command, "choose a --format: " EXPORT_FORMATS);
	if (!export_check_format(format, &error))
		return cli_usage_error(command, "%s", error->message);
	if (!strcmp(format, "llvm") && g_strcmp0(output, "-") != 0)
		return write_llvm(operands);
	return write_one_file(operands);
}

static const struct command export = {
	.name = "export",
	.operands = "--format FORMAT [COUNTS]...",
	.summary = "Write counts in another tool's format.",
	.example = "ptcov-perf export --format lcov -o ptcov.info ptcov.counts",
	.run = run,
};
REGISTER_COMMAND(export);
