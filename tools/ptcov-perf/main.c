// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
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

/* A first operand is a recording, unless there is no such file and it looks like a command. */
static const char *mistyped_command(const GPtrArray *commands, const char *word)
{
	g_autofree const char **names = g_new0(const char *, commands->len + 1);

	if (*word == '-' || strpbrk(word, "./") || !access(word, F_OK))
		return NULL;
	for (size_t i = 0; i < commands->len; i++)
		names[i] = ((const struct command *)commands->pdata[i])->name;
	return cli_nearest(word, names);
}

static int dispatch(int argc, char **argv)
{
	g_autoptr(GPtrArray) commands = cli_commands();
	const struct command *main_job = find_command(commands, "");
	const char *nearest;

	for (int words = MIN(argc - 1, 2); words > 0 && *argv[1]; words--) {
		g_autofree char *name = g_strjoin(" ", argv[1], words > 1 ? argv[2] : NULL, NULL);
		const struct command *command = find_command(commands, name);

		if (command)
			return command->run(command, argc - words, argv + words);
	}
	nearest = argc > 1 ? mistyped_command(commands, argv[1]) : NULL;
	if (nearest)
		return cli_usage_error(main_job, "%s: no such command or file; did you mean '%s'?",
				       argv[1], nearest);
	return main_job->run(main_job, argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	signal(SIGBUS, report_bus_error);
	catch_signal(SIGPIPE, let_the_write_fail);
	catch_signal(SIGXFSZ, let_the_write_fail);
	status = dispatch(argc, argv);
	if (status == STATUS_DONE && (fflush(stdout) || ferror(stdout))) {
		fprintf(stderr, "ptcov-perf: standard output: %s\n", g_strerror(errno));
		return STATUS_FAILED;
	}
	return status;
}
