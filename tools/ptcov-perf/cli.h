/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_H
#define PTCOV_CLI_H

#include "base/error.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_THRESHOLD = 3,
	STATUS_LOSS = 4,
};

struct command {
	const char *name;     /* "" for the main job */
	const char *operands; /* for the usage line */
	const char *summary;  /* one short line */
	const char *example;  /* a whole command line; it ends --help */
	/* argv[0] is the command's name, and NULL ends it. */
	int (*run)(const struct command *command, char **argv);
};

/* Lists a command. The linker gathers them, so a new command is one new file. */
#define REGISTER_COMMAND(name)                                                                     \
	static const struct command *const name##_entry                                            \
		__attribute__((used, section("ptcov_commands"))) = &(name)

/* A new array of the listed commands, by name. A name may be two words, as in "profile show". */
GPtrArray *cli_commands(void);

/* The one of @names, which ends with NULL, that @word is most likely a slip for, or NULL. */
const char *cli_nearest(const char *word, const char *const *names);

/*
 * Parses the options of @groups, a NULL-terminated list of GOptionEntry arrays, and returns the
 * operands; free them with g_strfreev(). Exits after --help, or with STATUS_USAGE. Put the most
 * used options first: those that do not fit on a screen are left to --help-all.
 */
char **cli_parse(const struct command *command, char **argv, const GOptionEntry *const *groups);

/* Reads a number from 0 to 100, with or without a percent sign. */
bool cli_parse_percent(const char *option, const char *text, double *percent, GError **error);

/* These print one message to standard error and return the exit status to go with it. */
int cli_fail(const GError *error);
int cli_exit_with(enum exit_status status, const char *format, ...) G_GNUC_PRINTF(2, 3);
int cli_point_to_help(const struct command *command, int status);
#define cli_usage_error(command, ...)                                                              \
	cli_point_to_help(command, cli_exit_with(STATUS_USAGE, __VA_ARGS__))

/* Prints the library's warnings to standard error. */
extern const struct warning_sink cli_warnings;

/* Fails if anything printed to standard output did not get there. */
bool cli_flush(GError **error);
/* Writes @content to @path, or to standard output if that is NULL or "-". */
bool cli_write(const char *path, const GString *content, GError **error);

#endif /* PTCOV_CLI_H */
