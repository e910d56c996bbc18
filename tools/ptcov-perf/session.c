// SPDX-License-Identifier: GPL-2.0-only
#include "session.h"

#include "cli.h"

#include <stdio.h>
#include <unistd.h>

static int progress_shown;

static void clear_progress(void)
{
	if (g_atomic_int_exchange(&progress_shown, false))
		fputs("\r\033[K", stderr);
}

static void print_progress(uint64_t done, uint64_t total, void *context G_GNUC_UNUSED)
{
	if (total)
		fprintf(stderr, "\rDecoding: %.0f of %.0f MB (%.0f%%)\033[K", done / 1e6,
			total / 1e6, 100.0 * done / total);
	else
		fprintf(stderr, "\rDecoding: %.0f MB\033[K", done / 1e6);
	g_atomic_int_set(&progress_shown, true);
}

void cli_session_show_progress(struct ptcov_session *session)
{
	if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
		ptcov_session_on_progress(session, print_progress, NULL);
}

static void print_log(enum ptcov_log_level level, const char *line, void *stats)
{
	clear_progress();
	switch (level) {
	case PTCOV_LOG_WARNING:
		warning_emit(&cli_warnings, "%s", line);
		break;
	case PTCOV_LOG_LOSS:
		fprintf(stderr, "%s\n", line);
		break;
	case PTCOV_LOG_SUMMARY:
		puts(line);
		fflush(stdout);
		break;
	case PTCOV_LOG_STATS:
		if (stats)
			fprintf(stderr, "stats: %s\n", line);
		break;
	}
}

struct ptcov_session *cli_session_new(bool stats)
{
	struct ptcov_session *session = ptcov_session_new();

	ptcov_session_on_log(session, print_log, GINT_TO_POINTER(stats));
	return session;
}

int cli_session_set(struct ptcov_session *session, const GOptionEntry *group,
		    struct ptcov_error **error)
{
	for (const GOptionEntry *option = group; option->long_name; option++) {
		char *single[] = { *(char **)option->arg_data, NULL };
		char **values =
			option->arg == G_OPTION_ARG_FILENAME ? single : *(char ***)option->arg_data;

		for (; values && *values; values++)
			if (ptcov_session_set(session, option->long_name, *values, error))
				return -1;
	}
	return 0;
}

int cli_session_fail(const struct ptcov_error *error)
{
	clear_progress();
	fprintf(stderr, "ptcov-perf: %s\n", ptcov_error_message(error));
	return ptcov_error_kind(error) == PTCOV_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
