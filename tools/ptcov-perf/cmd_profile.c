// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

static bool run(struct ptcov_session *session G_GNUC_UNUSED, char **operands G_GNUC_UNUSED,
		GError **error)
{
	return usage_error(error, "say 'profile show' or 'profile merge'");
}

static const struct command command = {
	.name = "profile",
	.operands = "show|merge ...",
	.summary = "Show or merge LLVM profiles of any format and version.",
	.example = "ptcov-perf profile show default.profraw",
	.run = run,
};
REGISTER_COMMAND(command);
