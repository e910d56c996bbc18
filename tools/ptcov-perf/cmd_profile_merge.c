// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "llvm/profile/merge.h"

#include <string.h>

static char *output, *failure_mode;
static char **weighted, **lists;
static gboolean text, sparse, ignored;
static int version, threads;

static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to FILE", "FILE" },
	{ "text", 0, 0, G_OPTION_ARG_NONE, &text, "Write the text format", NULL },
	{ "sparse", 0, 0, G_OPTION_ARG_NONE, &sparse, "Leave out functions that never ran", NULL },
	{ "weighted-input", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &weighted, "Add FILE WEIGHT times",
	  "WEIGHT,FILE" },
	{ "input-files", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists,
	  "Read one [WEIGHT,]FILE from each line of LIST", "LIST" },
	{ "failure-mode", 0, 0, G_OPTION_ARG_STRING, &failure_mode,
	  "Fail if any input is unreadable, or only if all are", "any|all" },
	{ "indexed-version", 0, 0, G_OPTION_ARG_INT, &version,
	  "Write version N (7 to 14) of the indexed format", "N" },
	/* Taken for the sake of scripts written for llvm-profdata; one thread is enough. */
	{ "num-threads", 'j', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_INT, &threads, NULL, NULL },
	{ "instr", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	{ "binary", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **paths, GError **error)
{
	const struct merge_inputs inputs = {
		.paths = paths,
		.weighted = weighted,
		.lists = lists,
		.skip_unreadable = !g_strcmp0(failure_mode, "all"),
		.warnings = &cli_warnings,
	};
	const struct merge_format format = { .text = text, .sparse = sparse, .version = version };
	g_autoptr(GString) out = NULL;

	if (!*paths && !weighted && !lists)
		return usage_error(error, "merge needs at least one profile");
	if (!output && !text)
		return usage_error(error, "merge needs -o FILE, or --text");
	if (failure_mode && !inputs.skip_unreadable && strcmp(failure_mode, "any") != 0)
		return usage_error(error, "--failure-mode is any or all");
	out = profile_merge(&inputs, &format, error);
	return out && cli_write(output, out, error);
}

static const struct command command = {
	.name = "profile merge",
	.operands = "FILE...",
	.summary = "Add up LLVM profiles of any format and version.",
	.example = "ptcov-perf profile merge --sparse -o all.profdata *.profraw",
	.options = { entries },
	.has_llvm_spelling = true,
	.run = run,
};
REGISTER_COMMAND(command);
