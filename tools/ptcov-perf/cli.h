/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_CLI_H
#define PTCOV_CLI_CLI_H

#include "api/options.h"
#include "base/output.h"

/*
 * The ptcov-perf program. Each cmd_*.c describes one command in a struct command. main.c picks the
 * command, arguments.c parses its options into its own variables and into a library session, and
 * the command then calls the library and returns an exit status. Only this layer prints.
 */

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_THRESHOLD = 3,
	STATUS_LOSS = 4,
};

struct command {
	const char *name;     /* "" for the main job; it may be two words, as in "profile show" */
	const char *operands; /* for the usage line */
	const char *summary;  /* one short line */
	const char *example;  /* a whole command line, which ends --help */
	const GOptionEntry *options[4];	  /* the command's own, in as many lists as it likes */
	const GOptionEntry *rare_options; /* more of its own, which only --help-all shows */
	unsigned int session_options;	  /* a set of enum option_group */
	bool has_llvm_spelling;		  /* takes -sparse and -sparse=false, as LLVM's tools do */
	int (*run)(struct ptcov_session *session, char **operands);
};

/* Lists a command. The linker gathers them, so a new command is one new file. */
#define REGISTER_COMMAND(name)                                                                     \
	static const struct command *const name##_entry                                            \
		__attribute__((used, section("ptcov_commands"))) = &(name)

/* A new array of the listed commands, sorted by name. */
GPtrArray *cli_commands(void);

/* The command that is running, whose help cli_usage_error() points to. */
extern const struct command *cli_command;

/* Reads a number from 0 to 100, with or without a percent sign. */
bool cli_parse_percent(const char *option, const char *text, double *percent, GError **error);

/* These print one message to standard error and return the exit status to go with it. */
int cli_fail(const GError *error);
int cli_exit_with(enum exit_status status, const char *format, ...) G_GNUC_PRINTF(2, 3);
int cli_point_to_help(int status);
#define cli_usage_error(...) cli_point_to_help(cli_exit_with(STATUS_USAGE, __VA_ARGS__))

/* Prints the library's warnings to standard error. */
extern const struct warning_sink cli_warnings;

/* A session that prints its messages and, on a terminal, its progress. */
struct ptcov_session *cli_session_new(void);
extern gboolean cli_prints_stats;

/* Fails if anything printed to standard output did not get there. */
bool cli_flush(GError **error);

/* For these two, a @path that is NULL or "-" means standard output. */
struct output_stream *cli_open(const char *path, GError **error);
bool cli_write(const char *path, const GString *content, GError **error);

#endif /* PTCOV_CLI_CLI_H */
