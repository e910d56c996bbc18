// SPDX-License-Identifier: GPL-2.0-only
#include "llvm_flags.h"

#include "base/spare.h"
#include "llvm/describe.h"

static char *output, *function;
static gboolean cutoffs;

static const GOptionEntry entries[] = {
	{ "function", 0, 0, G_OPTION_ARG_FILENAME, &function,
	  "Show only functions whose names contain TEXT", "TEXT" },
	{ "detailed-summary", 0, 0, G_OPTION_ARG_NONE, &cutoffs,
	  "Say how many counters hold each share of the total", NULL },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to FILE", "FILE" },
	IMPLIED("all-functions"),
	IMPLIED("counts"),
	IMPLIED("ic-targets"),
	IMPLIED("memop-sizes"),
	IMPLIED("binary-ids"),
	G_OPTION_ENTRY_NULL,
};

static int run(const struct command *command, char **argv)
{
	g_auto(GStrv) paths = llvm_flags_parse(command, argv, entries);
	const struct show_options options = { .function = function, .cutoffs = cutoffs };
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GError) error = NULL;

	if (g_strv_length(paths) != 1)
		return cli_usage_error(command, "show takes one profile");
	if (!spare_input(paths[0], output, &error) ||
	    !profile_show(paths[0], &options, out, &error) || !cli_write(output, out, &error))
		return cli_fail(error);
	return STATUS_DONE;
}

static const struct command command = {
	.name = "profile show",
	.operands = "FILE",
	.summary = "List the functions and counters of an LLVM profile.",
	.example = "ptcov-perf profile show --function main default.profraw",
	.run = run,
};
REGISTER_COMMAND(command);
