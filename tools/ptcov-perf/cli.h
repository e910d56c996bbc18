/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_CLI_H
#define PTCOV_CLI_CLI_H

#include "api/options.h"
#include "base/output.h"

/*
 * The ptcov-perf program. Each cmd_*.c describes one command in a struct command. main.c picks the
 * command, arguments.c parses its options into its own variables and into a library session, and
 * the command then calls the library and returns whether it could do its work. Only this layer
 * prints.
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
	/* An option with too many values for --help to name, and those as a list, for completion.
	 */
	struct {
		const char *option, *values;
	} choice;
	bool (*run)(struct ptcov_session *session, char **operands, GError **error);
};

/* Lists a command. The linker gathers them, so a new command is one new file. */
#define REGISTER_COMMAND(name)                                                                     \
	static const struct command *const name##_entry                                            \
		__attribute__((used, section("ptcov_commands"))) = &(name)

/* A new array of the listed commands, sorted by name. */
GPtrArray *cli_commands(void);

/* The exit status of a command that has done its work. */
extern int cli_status;

/* Reads a number from 0 to 100, with or without a percent sign. */
bool cli_parse_percent(const char *option, const char *text, double *percent, GError **error);

/* Prints a message to standard error. */
void cli_print(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The domain of mistakes in a command line, after which main() points to --help. */
#define CLI_USAGE_ERROR g_quark_from_static_string("ptcov-usage-error")
#define usage_error(error, ...) (fail(error, ERROR_USAGE, __VA_ARGS__) || blame_usage(error))

/* Moves the library's *@error into that domain, and returns false. */
bool blame_usage(GError **error);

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
