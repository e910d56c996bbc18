// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/diff.h"

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS inputs = { .session = session };
	AUTO(ptcov_counts) good_counts = NULL;
	AUTO(view) good = NULL;

	if (g_strv_length(operands) != 2)
		return usage_error(error, "name two counts files");
	if (!inputs_map(&inputs, (char *[]){ operands[0], NULL }, error))
		return false;
	good_counts = g_steal_pointer(&inputs.counts);
	good = g_steal_pointer(&inputs.view);
	if (!inputs_map(&inputs, operands + 1, error) ||
	    (!good->total->files->len && !view_check_not_empty(inputs.view, error)))
		return false;

	report_diff((struct diff_side[]){ { operands[0], good }, { operands[1], inputs.view } },
		    out);
	return cli_write(NULL, out, error);
}

static const struct command diff = {
	.name = "diff",
	.operands = "GOOD BAD",
	.summary = "Show the functions, lines and branches that only one of two runs ran.",
	.example = "ptcov-perf diff good.counts bad.counts",
	.session_options = OPTIONS_PATCH | OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(diff);
