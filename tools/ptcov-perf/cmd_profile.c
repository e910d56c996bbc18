// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

static int run(const struct command *command, char **argv)
{
	g_strfreev(cli_parse(command, argv, (const GOptionEntry *[]){ NULL }));
	return cli_usage_error(command, "say 'profile show' or 'profile merge'");
}

static const struct command command = {
	.name = "profile",
	.operands = "show|merge ...",
	.summary = "Show or merge LLVM profiles of any format and version.",
	.example = "ptcov-perf profile show default.profraw",
	.run = run,
};
REGISTER_COMMAND(command);
