// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "inputs.h"
#include "loss.h"
#include "report/html.h"
#include "report/lists.h"
#include "report/markdown.h"
#include "report/table.h"
#include "report/thresholds.h"

#include <unistd.h>

static struct {
	char *fail_under[ITEM_KINDS], *format, *colour, *html, *output, *list, **labels;
	gboolean per_file, ignore_unknown, allow_empty_patch;
} flags;

static const GOptionEntry entries[] = {
	{ "fail-under-lines", 0, 0, G_OPTION_ARG_FILENAME, &flags.fail_under[ITEM_LINE],
	  "Exit with 3 if a smaller share of lines ran", "PERCENT" },
	{ "fail-under-functions", 0, 0, G_OPTION_ARG_FILENAME, &flags.fail_under[ITEM_FUNCTION],
	  "The same for functions", "PERCENT" },
	{ "fail-under-branches", 0, 0, G_OPTION_ARG_FILENAME, &flags.fail_under[ITEM_BRANCH],
	  "The same for branch outcomes", "PERCENT" },
	{ "per-file", 0, 0, G_OPTION_ARG_NONE, &flags.per_file, "Hold each file to the thresholds",
	  NULL },
	{ "ignore-unknown", 0, 0, G_OPTION_ARG_NONE, &flags.ignore_unknown,
	  "Leave unknown code out of the thresholds", NULL },
	{ "allow-empty-patch", 0, 0, G_OPTION_ARG_NONE, &flags.allow_empty_patch,
	  "Pass if the diff adds no code", NULL },
	{ "list", 0, 0, G_OPTION_ARG_FILENAME, &flags.list,
	  "List functions, regions, branches, unknown or unlinked", "KIND" },
	{ "label", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.labels,
	  "Count only the runs with this label", "NAME" },
	{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &flags.format, "The table's format",
	  "text|markdown" },
	{ "html", 0, 0, G_OPTION_ARG_FILENAME, &flags.html, "Also write a browsable report",
	  "DIR" },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output, "Write the table to FILE",
	  "FILE" },
	{ "color", 0, 0, G_OPTION_ARG_FILENAME, &flags.colour, "When to use colour",
	  "auto|always|never" },
	G_OPTION_ENTRY_NULL,
};

static bool terminal_wants_colour(void)
{
	return !flags.output && isatty(STDOUT_FILENO) && !*(g_getenv("NO_COLOR") ?: "") &&
	       g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool choose_style(enum report_style *style, GError **error)
{
	const char *format = flags.format ?: "text", *colour = flags.colour ?: "auto";

	if (!g_strv_contains((const char *[]){ "text", "markdown", NULL }, format))
		return usage_error(
			error, "--format: '%s' is not text or markdown; 'export' writes the others",
			format);
	if (!g_strv_contains((const char *[]){ "auto", "always", "never", NULL }, colour))
		return usage_error(error, "--color: '%s' is not auto, always or never", colour);
	if (!strcmp(format, "markdown"))
		*style = REPORT_MARKDOWN;
	else if (!strcmp(colour, "always") || (!strcmp(colour, "auto") && terminal_wants_colour()))
		*style = REPORT_COLOUR;
	return true;
}

static bool choose_thresholds(struct thresholds *thresholds, bool has_patch, GError **error)
{
	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		g_autofree char *option = g_strconcat("--fail-under-", item_kind_name(kind), NULL);
		const char *text = flags.fail_under[kind];

		thresholds->percent[kind] = -1;
		if (text && !cli_parse_percent(option, text, &thresholds->percent[kind], error))
			return false;
	}
	thresholds->per_file = flags.per_file;
	thresholds->ignore_unknown = flags.ignore_unknown;
	thresholds->empty_passes = flags.allow_empty_patch;
	if (flags.allow_empty_patch && !has_patch)
		return usage_error(error, "--allow-empty-patch needs --patch");
	return !(flags.per_file || flags.ignore_unknown) || thresholds_are_set(thresholds) ||
	       usage_error(error, "%s needs a threshold, such as --fail-under-lines",
			   flags.per_file ? "--per-file" : "--ignore-unknown");
}

/* Sets the exit status. Of several reasons to fail, the last decides it. */
static void judge(const struct view *view, const struct thresholds *thresholds)
{
	g_autoptr(GPtrArray) failures = thresholds_check(thresholds, view->total);
	g_autoptr(GError) empty = NULL;

	if (!thresholds->empty_passes && !view_check_not_empty(view, &empty)) {
		cli_print("%s", empty->message);
		cli_status = STATUS_FAILED;
	}
	FOR_EACH_POINTER(char, message, failures) {
		cli_print("%s", message);
		cli_status = STATUS_THRESHOLD;
	}
	/* With too much loss, the figures decide nothing. */
	loss_check(view->counts);
}

/* The rows stand alone, for an editor to read, so what they lack goes to standard error. */
static void append_list(const struct inputs *inputs, const struct report_list *list,
			enum report_style style, GString *out)
{
	g_autoptr(GString) rows = g_string_new(NULL);

	report_list(list, inputs->view->total, rows);
	if (style == REPORT_MARKDOWN)
		markdown_append_list(rows->str, out);
	else
		g_string_append(out, rows->str);
	view_warn(inputs->view);
	ptcov_log_loss(inputs->session, inputs->counts);
}

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	AUTO_INPUTS inputs = { .session = session, .output = flags.output, .labels = flags.labels };
	g_autoptr(GString) table = g_string_new(NULL);
	enum report_style style = REPORT_PLAIN;
	const struct report_list *list = NULL;
	struct thresholds thresholds;

	if (!choose_style(&style, error) || !choose_thresholds(&thresholds, session->patch, error))
		return false;
	if (flags.list && !(list = report_list_find(flags.list, error)))
		return blame_usage(error);
	if (!inputs_map(&inputs, operands, error))
		return false;

	if (list)
		append_list(&inputs, list, style, table);
	else
		report_table(inputs.view, style, table);
	if (!cli_write(flags.output, table, error) ||
	    (flags.html && inputs.view->total->files->len &&
	     !report_html(inputs.view->total, inputs.counts, flags.html, error)))
		return false;
	judge(inputs.view, &thresholds);
	return true;
}

static const struct command report = {
	.name = "report",
	.operands = "[COUNTS]...",
	.summary = "Print the coverage of each file, and check thresholds.",
	.example = "git diff main | ptcov-perf report --patch - --fail-under-lines 80",
	.options = { entries, loss_entries },
	.choice = { "list", LIST_NAMES },
	.session_options = OPTIONS_PATCH | OPTIONS_SEARCH | OPTIONS_SCOPE | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(report);
