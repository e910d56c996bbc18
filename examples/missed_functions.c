// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lists the functions that a recording never entered, and writes an lcov file.
 *
 *	cc missed_functions.c $(pkg-config --cflags --libs libptcov) -o missed_functions
 *	./missed_functions perf.data coverage.info
 */
#include <ptcov.h>
#include <stdio.h>

static void print_message(enum ptcov_log_level level, const char *line, void *stream)
{
	if (level == PTCOV_LOG_WARNING || level == PTCOV_LOG_LOSS)
		fprintf(stream, "%s\n", line);
}

static int print_if_missed(const struct ptcov_item *function, void *stream)
{
	/* With at_least, a count of 0 means that the trace cannot tell. */
	if (!function->count && !function->at_least)
		fprintf(stream, "%s:%u: %s\n", function->file, function->line, function->name);
	return 0;
}

int main(int argc, char **argv)
{
	struct ptcov_coverage *coverage = NULL;
	struct ptcov_error *error = NULL;
	struct ptcov_session *session;
	struct ptcov_counts *counts;
	int status = 0;

	if (argc != 3) {
		fprintf(stderr, "usage: %s PERF_DATA|COUNTS LCOV_FILE\n", argv[0]);
		return 2;
	}
	session = ptcov_session_new();
	ptcov_session_on_log(session, print_message, stderr);

	counts = ptcov_read(session, argv[1], &error);
	if (counts)
		coverage = ptcov_coverage_new(session, counts, &error);
	if (coverage && !ptcov_export(session, counts, "lcov", argv[2], &error)) {
		ptcov_coverage_walk(coverage, PTCOV_FUNCTION, print_if_missed, stdout);
		ptcov_log_loss(session, counts);
	} else {
		fprintf(stderr, "%s\n", ptcov_error_message(error));
		status = 1;
	}

	ptcov_error_free(error);
	ptcov_coverage_free(coverage);
	ptcov_counts_free(counts);
	ptcov_session_free(session);
	return status;
}
