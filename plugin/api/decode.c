// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "api/options.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/switch_output.h"

#include <inttypes.h>

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

static void log_stats(struct ptcov_session *session, const struct decode_stats *stats,
		      double seconds)
{
	uint64_t lookups = stats->memo_hits + stats->memo_misses;

	session_log(session, PTCOV_LOG_STATS, "reading: %.3f s", stats->reading);
	session_log(session, PTCOV_LOG_STATS, "decoding: %.3f s, summed over %u thread%s",
		    stats->decoding, stats->threads, plural(stats->threads));
	session_log(session, PTCOV_LOG_STATS, "collecting: %.3f s", stats->collecting);
	session_log(session, PTCOV_LOG_STATS, "trace to counts: %.3f s, %.1f MB/s", seconds,
		    stats->decoded_bytes / seconds / 1e6);
	session_log(session, PTCOV_LOG_STATS, "memo hit rate: %.2f%% of %" PRIu64 " look-ups",
		    percent(stats->memo_hits, lookups), lookups);
	session_log(session, PTCOV_LOG_STATS,
		    "fallback engine: %" PRIu64 " of %" PRIu64 " bytes (%.2f%%)",
		    stats->fallback_bytes, stats->decoded_bytes,
		    percent(stats->fallback_bytes, stats->decoded_bytes));
}

struct ptcov_counts *session_decode(struct ptcov_session *session, const char *name,
				    const struct ptcov_target *target, GBytes *trace,
				    GError **error)
{
	struct decode_options options = session->decode;
	int64_t start = g_get_monotonic_time();
	struct decode_stats stats = { 0 };
	struct ptcov_counts *counts;

	options.stats = &stats;
	counts = target ? decode_raw(name, trace, &target->raw, &options, error)
			: decode_recording(name, session_store(session), &options, error);
	if (counts)
		log_stats(session, &stats, seconds_since(start));
	return counts;
}

struct ptcov_counts *session_read(struct ptcov_session *session, const char *path, GError **error)
{
	/* Only recordings come as pipes, folders and series of files. */
	g_autoptr(GBytes) bytes = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;

	if (!bytes || !g_bytes_get_size(bytes) || container_recognise(bytes) ||
	    switch_output_was_killed(path))
		return session_decode(session, path, NULL, NULL, error);
	if (counts_recognise(bytes))
		return session_check_options_for_counts(session, path, error)
			       ? counts_parse(path, bytes, error)
			       : NULL;
	fail(error, ERROR_MALFORMED,
	     "%s: not a perf.data file, and not a counts file; make one with "
	     "'perf record -e intel_pt//u PROGRAM' or, from another tool's coverage, with "
	     "'ptcov-perf import'",
	     path);
	return NULL;
}

struct ptcov_counts *ptcov_decode(struct ptcov_session *session, const char *path,
				  struct ptcov_error **error)
{
	GError *cause = NULL;
	struct ptcov_counts *counts = session_decode(session, path, NULL, NULL, &cause);

	api_result(cause, error);
	return counts;
}

struct ptcov_counts *ptcov_decode_raw(struct ptcov_session *session,
				      const struct ptcov_target *target, const char *name,
				      const void *trace, size_t size, struct ptcov_error **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(trace, size);
	GError *cause = NULL;
	struct ptcov_counts *counts = session_decode(session, name, target, bytes, &cause);

	api_result(cause, error);
	return counts;
}

struct ptcov_counts *ptcov_read(struct ptcov_session *session, const char *path,
				struct ptcov_error **error)
{
	GError *cause = NULL;
	struct ptcov_counts *counts = session_read(session, path, &cause);

	api_result(cause, error);
	return counts;
}
