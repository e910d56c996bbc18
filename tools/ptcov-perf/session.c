// SPDX-License-Identifier: GPL-2.0-only
#include "session.h"

#include "cli.h"

#include <stdio.h>
#include <unistd.h>

struct session_flags session_flags;

const GOptionEntry search_entries[] = {
	{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.symfs,
	  "Look for a recorded path P at DIR/P", "DIR" },
	{ "binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.binaries,
	  "Use FILE for the image with its build id", "FILE" },
	{ "search-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.directories,
	  "Look under DIR for binaries and debug files", "DIR" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry scope_entries[] = {
	{ "include", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.include,
	  "Report only sources or images that match", "GLOB" },
	{ "exclude", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.exclude,
	  "Leave out sources or images that match", "GLOB" },
	{ "path-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.path_maps,
	  "Sources under OLD are now under NEW", "OLD=NEW" },
	{ "object", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session_flags.objects,
	  "Add a binary that never ran, at zero", "FILE" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry patch_entries[] = {
	{ "patch", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.patch,
	  "Count only the lines that this diff adds", "FILE" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry jobs_entries[] = {
	{ "jobs", 'j', 0, G_OPTION_ARG_FILENAME, &session_flags.jobs,
	  "Use N threads (one for each CPU)", "N" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry decoder_entries[] = {
	{ "decoder", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.decoder,
	  "Decode with the default engine, or the reference", "fast|libipt" },
	G_OPTION_ENTRY_NULL,
};

const GOptionEntry trace_entries[] = {
	{ "shard", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.shard,
	  "Decode share I of N, to merge later", "I/N" },
	{ "label", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.label, "Name this run", "NAME" },
	{ "split-by", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.split,
	  "Label the parts of the run", "process|thread|ptwrite" },
	{ "pid", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.pid, "Count only these processes",
	  "LIST" },
	{ "tid", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.tid, "Count only these threads",
	  "LIST" },
	{ "comm", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.comm,
	  "Count only threads with these names", "LIST" },
	{ "cpu", 'C', 0, G_OPTION_ARG_FILENAME, &session_flags.cpu,
	  "Count only these CPUs, such as 0-3,8; with --raw, the CPU's FAMILY/MODEL/STEPPING",
	  "LIST" },
	{ "time", 0, 0, G_OPTION_ARG_FILENAME, &session_flags.time,
	  "Count only this span, in perf's seconds", "START,STOP" },
	G_OPTION_ENTRY_NULL,
};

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

static void print_log(enum ptcov_log_level level, const char *line, void *context G_GNUC_UNUSED)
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
		if (session_flags.stats)
			fprintf(stderr, "stats: %s\n", line);
		break;
	}
}

static int set_options(struct ptcov_session *session, const GOptionEntry *group,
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

struct ptcov_session *cli_session_new(struct ptcov_error **error)
{
	const GOptionEntry *const groups[] = { search_entries,	scope_entries, jobs_entries,
					       decoder_entries, trace_entries, patch_entries };
	AUTO(ptcov_session) session = ptcov_session_new();

	ptcov_session_on_log(session, print_log, NULL);
	if (isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
		ptcov_session_on_progress(session, print_progress, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		if (set_options(session, groups[i], error))
			return NULL;
	return g_steal_pointer(&session);
}

int cli_session_fail(const struct ptcov_error *error)
{
	clear_progress();
	fprintf(stderr, "ptcov-perf: %s\n", ptcov_error_message(error));
	return ptcov_error_kind(error) == PTCOV_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
}
