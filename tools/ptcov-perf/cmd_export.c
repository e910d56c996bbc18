// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "export/export.h"
#include "inputs.h"
#include "source_flags.h"

static char *format, *output, *patch;

static const GOptionEntry entries[] = {
	{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &format, EXPORT_FORMATS, "FORMAT" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
	  "Write to FILE; for llvm, the prefix of its two files", "FILE" },
	{ "patch", 0, 0, G_OPTION_ARG_FILENAME, &patch, "Keep only the lines that this diff adds",
	  "FILE" },
	G_OPTION_ENTRY_NULL,
};

static int write_llvm(const struct inputs *inputs, char **operands)
{
	const char *prefix = output ?: "ptcov";
	AUTO(ptcov_error) error = NULL;
	g_autoptr(GError) cause = NULL;

	for (; *operands; operands++)
		if (!output_spares(prefix, ".covmap", *operands, &cause) ||
		    !output_spares(prefix, ".profdata", *operands, &cause))
			return cli_fail(cause);
	if (ptcov_write(inputs->session, inputs->counts, prefix, PTCOV_OUTPUT_LLVM, NULL, &error))
		return cli_session_fail(error);
	return STATUS_DONE;
}

static int write_one_file(const struct inputs *inputs)
{
	struct export_request request = { format, inputs->counts, session_store(inputs->session),
					  &inputs->session->source, inputs->patch };
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) content = export_render(&request, &error);

	if (!content)
		return cli_fail(error);
	inputs_print_loss(inputs);
	return inputs_write(inputs, content);
}

static int run(const struct command *command, int argc, char **argv)
{
	const GOptionEntry *const groups[] = { entries, image_search_entries, source_scope_entries,
					       NULL };
	g_auto(GStrv) operands = cli_parse(command, argc, argv, groups);
	bool two_files = !g_strcmp0(format, "llvm") && !patch && g_strcmp0(output, "-") != 0;
	AUTO_INPUTS inputs = { .output = two_files ? NULL : output, .patch_path = patch };
	g_autoptr(GError) error = NULL;

	if (!format)
		return cli_usage_error(command, "choose a --format: " EXPORT_FORMATS);
	if (!export_check_format(format, &error))
		return cli_usage_error(command, "%s", error->message);
	return inputs_load(&inputs, operands)
		       ?: (two_files ? write_llvm(&inputs, operands) : write_one_file(&inputs));
}

static const struct command export = {
	.name = "export",
	.operands = "--format FORMAT [COUNTS]...",
	.summary = "Write counts in another tool's format.",
	.example = "ptcov-perf export --format lcov -o ptcov.info ptcov.counts",
	.run = run,
};
REGISTER_COMMAND(export);
