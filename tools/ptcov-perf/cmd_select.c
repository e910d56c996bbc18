// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "report/labels.h"
#include "select/regex.h"
#include "select/select.h"

static char *patch;
static gboolean applied, minimal, regex;

static const GOptionEntry entries[] = {
	{ "patch", 0, 0, G_OPTION_ARG_FILENAME, &patch, "List the labels that this diff can affect",
	  "FILE" },
	{ "applied", 0, 0, G_OPTION_ARG_NONE, &applied,
	  "The counts are from after the diff, not before it", NULL },
	{ "minimal", 0, 0, G_OPTION_ARG_NONE, &minimal, "List a small set with the same coverage",
	  NULL },
	{ "regex", 0, 0, G_OPTION_ARG_NONE, &regex, "Print one expression, for ctest -R", NULL },
	G_OPTION_ENTRY_NULL,
};

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	g_autoptr(GPtrArray) labels = NULL, fewer = NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	AUTO_INPUTS inputs = { .session = session };
	AUTO(patch) diff = NULL;

	if (!patch && (applied || !minimal))
		return usage_error(error, applied ? "--applied needs --patch"
						  : "give --patch FILE, --minimal or both");
	diff = patch ? patch_load(patch, error) : NULL;
	if (*error)
		return false;
	/* A patch can be followed even when no binary is left to map. */
	if (!(minimal ? inputs_map : inputs_load)(&inputs, operands, error))
		return false;
	labels = patch ? select_labels(inputs.counts, session_store(session), &session->source,
				       diff, applied ? PATCH_NEW : PATCH_OLD, error)
		       : labels_of_counts(inputs.counts, error);
	if (!labels)
		return false;
	if (minimal)
		fewer = labels_minimal(inputs.view, labels);
	ptcov_log_loss(session, inputs.counts);
	if (diff && diff->is_blank)
		warning_emit(
			&cli_warnings,
			"%s: the diff is empty; check that the command which made it did not fail",
			diff->name);
	else if (diff && !labels->len)
		warning_emit(&cli_warnings, "%s: no label ran what it changes", diff->name);
	if (regex)
		labels_to_regex(fewer ?: labels, &cli_warnings, out);
	else
		labels_list(fewer ?: labels, out);
	return cli_write(inputs.output, out, error);
}

static const struct command select_tests = {
	.name = "select",
	.operands = "--patch FILE|--minimal [COUNTS]...",
	.summary = "Pick the tests to run, by their labels.",
	.example = "git diff | ptcov-perf select --patch - all.counts",
	.options = { entries },
	.session_options = OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(select_tests);
