// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/diff.h"

static int run(struct ptcov_session *session, char **operands)
{
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS inputs = { .session = session };
	AUTO(ptcov_counts) good_counts = NULL;
	AUTO(view) good = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (g_strv_length(operands) != 2)
		return cli_usage_error("name two counts files");
	status = inputs_map(&inputs, (char *[]){ operands[0], NULL });
	if (status)
		return status;
	good_counts = g_steal_pointer(&inputs.counts);
	good = g_steal_pointer(&inputs.view);
	status = inputs_map(&inputs, operands + 1);
	if (status)
		return status;
	if (!good->total->files->len && !view_check_not_empty(inputs.view, &error))
		return cli_fail(error);

	report_diff((struct diff_side[]){ { operands[0], good }, { operands[1], inputs.view } },
		    out);
	return inputs_write(&inputs, out);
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
