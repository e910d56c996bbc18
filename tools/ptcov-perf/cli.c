// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_message(const char *kind, const char *message)
{
	g_autofree char *printable = text_printable(message);

	fprintf(stderr, "ptcov-perf: %s%s\n", kind, printable);
}

static void print_warning(const char *message, void *context G_GNUC_UNUSED)
{
	print_message("warning: ", message);
}

const struct warning_sink cli_warnings = { .emit = print_warning };

int cli_fail(const GError *error)
{
	print_message("", error->message);
	return g_error_matches(error, PTCOV_ERROR, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_message("", message);
	fprintf(stderr, "See 'ptcov-perf %s%s--help'.\n", command->name, *command->name ? " " : "");
	return STATUS_USAGE;
}

char **cli_parse(const struct command *command, int argc, char **argv,
		 const GOptionEntry *const *groups)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
	g_autoptr(GError) error = NULL;
	char **operands = NULL;
	const GOptionEntry remaining[] = {
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, NULL },
		G_OPTION_ENTRY_NULL,
	};

	for (; *groups; groups++)
		g_option_context_add_main_entries(context, *groups, NULL);
	g_option_context_add_main_entries(context, remaining, NULL);
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, command->example);
	if (!g_option_context_parse(context, &argc, &argv, &error))
		exit(cli_usage_error(command, "%s", error->message));
	return operands ?: g_new0(char *, 1);
}

bool cli_write(const char *path, const GString *content, GError **error)
{
	if (path && strcmp(path, "-") != 0)
		return file_replace(path, content, error);
	if (fwrite(content->str, 1, content->len, stdout) == content->len && !fflush(stdout))
		return true;
	return fail(error, ERROR_IO, "standard output: %s; choose a file with -o",
		    g_strerror(errno));
}
