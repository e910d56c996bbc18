// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"
#include "inputs.h"

#include "report/paths.h"
#include "source/explain.h"

static char *label;

static const GOptionEntry entries[] = {
	{ "label", 0, 0, G_OPTION_ARG_FILENAME, &label, "Count only the run with this label",
	  "NAME" },
	G_OPTION_ENTRY_NULL,
};

/* Cuts ":LINE" off @operand. */
static bool parse_place(char *operand, struct line_question *question)
{
	uint32_t line;
	size_t length = place_split(operand, &line);

	if (!length)
		return false;
	operand[length] = 0;
	*question = (struct line_question){ operand, line, label };
	return true;
}

static bool run(struct ptcov_session *session, char **operands, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	struct line_question question = { 0 };
	AUTO_INPUTS inputs = { .session = session };
	g_autoptr(GString) text = NULL;

	for (char **operand = operands; *operand; operand++)
		if (question.file || !parse_place(*operand, &question))
			g_ptr_array_add(paths, *operand);
	if (!question.file)
		return usage_error(error, "name a line as FILE:LINE");
	g_ptr_array_add(paths, NULL);
	if (!inputs_load(&inputs, (char **)paths->pdata, error))
		return false;
	text = source_explain(inputs.counts, session_store(session), &session->source, &question,
			      error);
	return text && cli_write(NULL, text, error);
}

static const struct command command = {
	.name = "explain",
	.operands = "FILE:LINE [COUNTS]...",
	.summary = "Say why a line has its count, and show the code behind it.",
	.example = "ptcov-perf explain parser.c:120 ptcov.counts",
	.options = { entries },
	.session_options = OPTIONS_SCOPE | OPTIONS_SEARCH | OPTIONS_JOBS,
	.run = run,
};
REGISTER_COMMAND(command);
