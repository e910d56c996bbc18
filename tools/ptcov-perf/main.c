// SPDX-License-Identifier: GPL-2.0-only
#include "arguments.h"
#include "base/array.h"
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
	FOR_EACH_POINTER(const struct command, command, commands)
		if (!strcmp(command->name, name))
			return command;
	return NULL;
}

/* Fails if @word is a slip for a command under @parent, and cannot be a file. */
static bool check_spelling(const GPtrArray *commands, const struct command *parent,
			   const char *word, GError **error)
{
	g_autofree char *prefix = g_strconcat(parent->name, *parent->name ? " " : "", NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *nearest;

	if (!word || *word == '-' || strpbrk(word, "./") || !access(word, F_OK))
		return true;
	FOR_EACH_POINTER(const struct command, command, commands)
		if (g_str_has_prefix(command->name, prefix))
			g_ptr_array_add(names, (char *)command->name + strlen(prefix));
	nearest = spelling_nearest(word, names);
	return !nearest ||
	       usage_error(error, "%s: no such command or file; did you mean '%s'?", word, nearest);
}

/* Finds the command that @argv names, and moves @argv on to the last word of that name. */
static const struct command *choose_command(const GPtrArray *commands, char ***argv)
{
	const struct command *command = find_command(commands, "");

	for (; (*argv)[1] && *(*argv)[1]; ++*argv) {
		g_autofree char *name =
			g_strjoin(*command->name ? " " : "", command->name, (*argv)[1], NULL);
		const struct command *inner = find_command(commands, name);

		if (!inner)
			break;
		command = inner;
	}
	return command;
}

static bool run(const struct command *command, char **argv, GError **error)
{
	AUTO(ptcov_session) session = cli_session_new();
	g_auto(GStrv) operands = arguments_parse(command, session, argv, error);

	return operands ? command->run(session, operands, error) : !*error;
}

static int report_error(const struct command *command, const GError *error)
{
	cli_print("%s", error->message);
	if (error->domain != CLI_USAGE_ERROR)
		return g_error_matches(error, PTCOV_ERROR, ERROR_USAGE) ? STATUS_USAGE
									: STATUS_FAILED;
	fprintf(stderr, "See 'ptcov-perf %s%s--help'.\n", command->name, *command->name ? " " : "");
	return STATUS_USAGE;
}

int main(int argc, char **argv)
{
	bool help = argc > 1 && !strcmp(argv[1], "help") && access(argv[1], F_OK);
	g_autoptr(GPtrArray) commands = cli_commands();
	char **words = argv + help;
	const struct command *command = choose_command(commands, &words);
	g_autoptr(GError) error = NULL;

	output_guard_enable();
	signal(SIGBUS, report_bus_error);
	catch_signal(SIGPIPE, let_the_write_fail);
	catch_signal(SIGXFSZ, let_the_write_fail);

	if (check_spelling(commands, command, words[1], &error) &&
	    run(command, help ? (char *[]){ words[0], "--help", NULL } : words, &error) &&
	    (cli_status || cli_flush(&error)))
		return cli_status;
	return report_error(command, error);
}
