// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "llvm/profile/describe.h"

static char *output, *function;
static gboolean cutoffs, ignored;

static const GOptionEntry entries[] = {
	{ "function", 0, 0, G_OPTION_ARG_FILENAME, &function,
	  "Show only functions whose names contain TEXT", "TEXT" },
	{ "detailed-summary", 0, 0, G_OPTION_ARG_NONE, &cutoffs,
	  "Say how many counters hold each share of the total", NULL },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to FILE", "FILE" },
	/* Scripts written for llvm-profdata ask for these, which we show anyway. */
	{ "all-functions", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	{ "counts", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	{ "ic-targets", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	{ "memop-sizes", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	{ "binary-ids", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &ignored, NULL, NULL },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **paths, GError **error)
{
	const struct show_options options = { .function = function, .cutoffs = cutoffs };
	g_autoptr(GString) out = g_string_new(NULL);

	if (g_strv_length(paths) != 1)
		return usage_error(error, "show takes one profile");
	return profile_show(paths[0], &options, out, error) && cli_write(output, out, error);
}

static const struct command command = {
	.name = "profile show",
	.operands = "FILE",
	.summary = "List the functions and counters of an LLVM profile.",
	.example = "ptcov-perf profile show --function main default.profraw",
	.options = { entries },
	.has_llvm_spelling = true,
	.run = run,
};
REGISTER_COMMAND(command);
