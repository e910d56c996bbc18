// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int cli_status;
gboolean cli_prints_stats;

static int progress_shown;
static int stdout_errno;

/* A failure is reported at the end, by when errno has changed. */
static void flush_stdout(void)
{
	if ((fflush(stdout) || ferror(stdout)) && !stdout_errno)
		stdout_errno = errno;
}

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

static void print_message(const char *kind, const char *message)
{
	g_autofree char *printable = text_printable(message);

	clear_progress();
	fprintf(stderr, "ptcov-perf: %s%s\n", kind, printable);
}

static void print_warning(const char *message, void *context G_GNUC_UNUSED)
{
	print_message("warning: ", message);
}

const struct warning_sink cli_warnings = { .emit = print_warning };

void cli_print(const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_message("", message);
}

bool blame_usage(GError **error)
{
	(*error)->domain = CLI_USAGE_ERROR;
	return false;
}

static void print_log(enum ptcov_log_level level, const char *line, void *context G_GNUC_UNUSED)
{
	clear_progress();
	switch (level) {
	case PTCOV_LOG_WARNING:
		print_warning(line, NULL);
		break;
	case PTCOV_LOG_LOSS:
		fprintf(stderr, "%s\n", line);
		break;
	case PTCOV_LOG_SUMMARY:
		puts(line);
		flush_stdout();
		break;
	case PTCOV_LOG_STATS:
		if (cli_prints_stats)
			fprintf(stderr, "stats: %s\n", line);
		break;
	}
}

struct ptcov_session *cli_session_new(void)
{
	struct ptcov_session *session = ptcov_session_new();

	ptcov_session_on_log(session, print_log, NULL);
	if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
		ptcov_session_on_progress(session, print_progress, NULL);
	return session;
}

static int compare_commands(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

GPtrArray *cli_commands(void)
{
	extern const struct command *const __start_ptcov_commands[];
	extern const struct command *const __stop_ptcov_commands[];
	GPtrArray *commands = g_ptr_array_new();

	for (const struct command *const *c = __start_ptcov_commands; c < __stop_ptcov_commands;
	     c++)
		g_ptr_array_add(commands, (void *)*c);
	g_ptr_array_sort(commands, compare_commands);
	return commands;
}

bool cli_parse_percent(const char *option, const char *text, double *percent, GError **error)
{
	char *end;

	*percent = g_ascii_strtod(text, &end);
	return (end != text && !end[*end == '%'] && *percent >= 0 && *percent <= 100) ||
	       usage_error(error, "%s: '%s' is not a percentage from 0 to 100", option, text);
}

bool cli_flush(GError **error)
{
	flush_stdout();
	return !ferror(stdout) ||
	       fail(error, ERROR_IO, "standard output: %s; %s", g_strerror(stdout_errno),
		    stdout_errno == EPIPE ? "its reader stopped early, so the output is incomplete"
					  : "redirect it to a writable place with room");
}

struct output_stream *cli_open(const char *path, GError **error)
{
	flush_stdout();
	return output_stream_open(g_strcmp0(path, "-") != 0 ? path : NULL, error);
}

bool cli_write(const char *path, const GString *content, GError **error)
{
	AUTO(output_stream) stream = cli_open(path, error);

	if (stream)
		fwrite(content->str, 1, content->len, stream->file);
	return stream && output_stream_commit(stream, error);
}
