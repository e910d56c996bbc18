// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/labels.h"

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS inputs = { .session = session };
	g_autoptr(GPtrArray) labels = NULL;

	if (!*operands)
		return usage_error(error, "name a line as FILE:LINE, or a function");
	labels_covering_prepare(*operands, &session->source);
	if (!inputs_map(&inputs, operands + 1, error))
		return false;
	labels = labels_covering(inputs.view, *operands, error);
	if (!labels)
		return false;
	view_warn(inputs.view);
	ptcov_log_loss(session, inputs.counts);
	labels_list(labels, out);
	return cli_write(inputs.output, out, error);
}

static const struct command who_covers = {
	.name = "who-covers",
	.operands = "FILE:LINE|FUNCTION [COUNTS]...",
	.summary = "List the labels that ran a line or a function.",
	.example = "ptcov-perf who-covers src/parse.c:120 all.counts",
	.session_options = OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(who_covers);
