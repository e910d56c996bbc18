// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/labels.h"

static char *patch;
static gboolean applied, minimal;

static const GOptionEntry entries[] = {
	{ "patch", 0, 0, G_OPTION_ARG_FILENAME, &patch,
	  "List the labels that ran what this diff changes", "FILE" },
	{ "applied", 0, 0, G_OPTION_ARG_NONE, &applied,
	  "The counts are from after the diff, not before it", NULL },
	{ "minimal", 0, 0, G_OPTION_ARG_NONE, &minimal, "List a small set with the same coverage",
	  NULL },
	G_OPTION_ENTRY_NULL,
};

static int run(struct ptcov_session *session, char **operands)
{
	g_autoptr(GPtrArray) labels = NULL, fewer = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS inputs = { .session = session };
	AUTO(patch) diff = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (!patch && (applied || !minimal))
		return cli_usage_error(applied ? "--applied needs --patch"
					       : "give --patch FILE, --minimal or both");
	diff = patch ? patch_load(patch, &error) : NULL;
	if (error)
		return cli_fail(error);
	status = inputs_map(&inputs, operands);
	if (status)
		return status;
	labels = patch ? labels_touched(inputs.view, diff, applied ? PATCH_NEW : PATCH_OLD, &error)
		       : labels_of_view(inputs.view, &error);
	if (!labels)
		return cli_fail(error);
	if (minimal)
		fewer = labels_minimal(inputs.view, labels);
	ptcov_log_loss(session, inputs.counts);
	if (!labels->len)
		warning_emit(&cli_warnings, "no label ran what %s changes", patch);
	labels_list(fewer ?: labels, out);
	return inputs_write(&inputs, out);
}

static const struct command select_labels = {
	.name = "select",
	.operands = "--patch FILE|--minimal [COUNTS]...",
	.summary = "Pick the tests to run, by their labels.",
	.example = "git diff | ptcov-perf select --patch - all.counts",
	.options = { entries },
	.session_options = OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(select_labels);
