// SPDX-License-Identifier: GPL-2.0-only
#include "arguments.h"
#include "spelling.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void report_bus_error(int number G_GNUC_UNUSED)
{
	static const char message[] =
		"ptcov-perf: an input file shrank or became unreadable while it was being read; "
		"run again once nothing writes to it\n";
	G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof(message) - 1);

	_exit(STATUS_FAILED);
}

/* Unlike SIG_IGN, a handler does not pass to the programs that we start. */
static void let_the_write_fail(int number G_GNUC_UNUSED)
{
}

static void catch_signal(int number, void (*handler)(int))
{
	if (signal(number, handler) == SIG_IGN)
		signal(number, SIG_IGN);
}

static const struct command *find_command(const GPtrArray *commands, const char *name)
{
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		if (!strcmp(command->name, name))
			return command;
	}
	return NULL;
}

/* The command under @parent that @word is a slip for, unless @word can be a file. */
static const char *mistyped_command(const GPtrArray *commands, const struct command *parent,
				    const char *word)
{
	g_autofree char *prefix = g_strconcat(parent->name, *parent->name ? " " : "", NULL);
	g_autofree const char **names = g_new0(const char *, commands->len + 1);
	size_t count = 0;

	if (!word || *word == '-' || strpbrk(word, "./") || !access(word, F_OK))
		return NULL;
	for (size_t i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];

		if (g_str_has_prefix(command->name, prefix))
			names[count++] = command->name + strlen(prefix);
	}
	return spelling_nearest(word, names);
}

static int run(const struct command *command, char **argv)
{
	AUTO(ptcov_session) session = cli_session_new();
	int status;
	g_auto(GStrv) operands = arguments_parse(command, session, argv, &status);

	return operands ? command->run(session, operands) : status;
}

static int dispatch(int argc, char **argv)
{
	g_autoptr(GPtrArray) commands = cli_commands();
	const struct command *command = find_command(commands, "");
	const char *nearest;
	bool help = argc > 1 && !strcmp(argv[1], "help") && access(argv[1], F_OK);

	argc -= help;
	argv += help;
	for (; argc > 1 && *argv[1]; argc--, argv++) {
		g_autofree char *name =
			g_strjoin(*command->name ? " " : "", command->name, argv[1], NULL);
		const struct command *inner = find_command(commands, name);

		if (!inner)
			break;
		command = inner;
	}
	cli_command = command;
	nearest = mistyped_command(commands, command, argv[1]);
	if (nearest)
		return cli_usage_error("%s: no such command or file; did you mean '%s'?", argv[1],
				       nearest);
	return run(command, help ? (char *[]){ argv[0], "--help", NULL } : argv);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	int status;

	output_guard_enable();
	signal(SIGBUS, report_bus_error);
	catch_signal(SIGPIPE, let_the_write_fail);
	catch_signal(SIGXFSZ, let_the_write_fail);
	status = dispatch(argc, argv);
	return status != STATUS_DONE || cli_flush(&error) ? status : cli_fail(error);
}
