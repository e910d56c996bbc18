// SPDX-License-Identifier: GPL-2.0-only
#include "help.h"

#include <string.h>

#define SCREEN_LINES 23 /* and the next prompt */
#define SCREEN_COLUMNS 80
#define DESCRIPTION_COLUMN 26
#define SUMMARY_COLUMN 17

static size_t column_of(const GString *out)
{
	const char *newline = strrchr(out->str, '\n');

	return newline ? strlen(newline + 1) : out->len;
}

/* Ends the line with the words of @text, which start at column @indent at the earliest. */
static void append_wrapped(GString *out, const char *text, size_t indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);

	for (char **word = words; *word; word++) {
		size_t column = column_of(out);

		if (column && column + 1 + strlen(*word) > SCREEN_COLUMNS) {
			g_string_append_c(out, '\n');
			column = 0;
		}
		g_string_append_printf(out, "%*s%s",
				       column < indent ? (int)(indent - column) : !!column, "",
				       *word);
	}
	g_string_append_c(out, '\n');
}

static void append_option(GString *out, const GOptionEntry *option)
{
	g_string_append(out, "  ");
	if (option->short_name)
		g_string_append_printf(out, "-%c, ", option->short_name);
	g_string_append_printf(out, "--%s", option->long_name);
	if (option->arg_description)
		g_string_append_printf(out, " %s", option->arg_description);
	g_string_append_c(out, ' ');
	append_wrapped(out, option->description ?: "", DESCRIPTION_COLUMN);
}

/* Whether @other is a command under @command, as all are under the main job. */
static bool is_under(const struct command *other, const struct command *command)
{
	size_t length = strlen(command->name);

	return *other->name && (!length || (!strncmp(other->name, command->name, length) &&
					    other->name[length] == ' '));
}

static void append_commands(GString *out, const struct command *command, bool all)
{
	g_autoptr(GPtrArray) commands = cli_commands();
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < commands->len; i++) {
		const struct command *other = commands->pdata[i];

		if (!is_under(other, command))
			continue;
		if (all || *command->name) {
			g_string_append_printf(list, "  %s ", other->name);
			append_wrapped(list, other->summary, SUMMARY_COLUMN);
		} else if (!strchr(other->name, ' ')) {
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", other->name);
		}
	}
	if (!list->len)
		return;
	g_string_append(out, "\nCommands, each with its own --help:\n");
	if (all || *command->name)
		g_string_append(out, list->str);
	else
		append_wrapped(out, list->str, 2);
}

/* The help with the first @shown options. */
static GString *layout(const struct command *command, const GArray *options, size_t shown, bool all)
{
	GString *out = g_string_new("Usage: ptcov-perf");
	g_autofree char *usage =
		g_strjoin(" ", command->name, "[OPTION...]", command->operands, NULL);

	append_wrapped(out, g_strstrip(usage), 9);
	append_wrapped(out, command->summary, 0);
	if (options->len)
		g_string_append_c(out, '\n');
	for (size_t i = 0; i < shown; i++)
		append_option(out, &g_array_index(options, GOptionEntry, i));
	if (shown < options->len)
		append_option(out, &(GOptionEntry){ .long_name = "help-all",
						    .description = "Show the other options too" });
	append_commands(out, command, all);
	g_string_append_printf(out, "\nExample:\n  %s\n", command->example);
	return out;
}

static size_t line_count(const GString *text)
{
	size_t count = 0;

	for (size_t i = 0; i < text->len; i++)
		count += text->str[i] == '\n';
	return count;
}

GString *help_text(const struct command *command, const GArray *options, bool all)
{
	for (size_t shown = options->len;; shown--) {
		g_autoptr(GString) text = layout(command, options, shown, all);

		if (all || !shown || line_count(text) <= SCREEN_LINES)
			return g_steal_pointer(&text);
	}
}

GString *help_table(const struct command *command, const GArray *options)
{
	g_autoptr(GPtrArray) commands = cli_commands();
	GString *out = g_string_new(NULL);

	g_string_append_printf(out, "usage\t%s\t%s\t%s\n", command->operands ?: "",
			       command->summary, command->example);
	for (size_t i = 0; i < options->len; i++) {
		const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);

		g_string_append_printf(out, "option\t%s\t%.1s\t%s\t%s\n", option->long_name,
				       &option->short_name, option->arg_description ?: "",
				       option->description ?: "");
	}
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *other = commands->pdata[i];

		if (is_under(other, command))
			g_string_append_printf(out, "command\t%s\t%s\n", other->name,
					       other->summary);
	}
	return out;
}
