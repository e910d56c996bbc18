/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_API_H
#define PTCOV_API_API_H

#include "decode/decode.h"
#include "report/view.h"

#include <ptcov.h>

/* What the public functions, the commands and the perf plugin share. */

struct ptcov_error {
	enum ptcov_error_code code;
	char *message;
};

DEFINE_AUTO(ptcov_error, ptcov_error_free)

/* Takes @cause, which may be NULL, and hands it to the caller. Returns 0 if it is, or else -1. */
int api_result(GError *cause, struct ptcov_error **error);

struct ptcov_session {
	struct image_search search;
	struct decode_options decode;
	struct source_options source;
	struct patch *patch;	   /* or NULL */
	uint64_t trace_options;	   /* a bit for each one that was set and only affects decoding */
	struct image_store *store; /* made at first use */
	volatile sig_atomic_t stop;

	struct warning_sink warnings;
	GMutex log_lock;
	void (*log)(enum ptcov_log_level level, const char *line, void *context);
	void *log_context;
};

DEFINE_AUTO(ptcov_session, ptcov_session_free)

/* Valid until an option that says where binaries are is next set. */
struct image_store *session_store(struct ptcov_session *session);

/* Warns that the options which only affect decoding do not apply to the counts at @path. */
void session_warn_of_trace_options(struct ptcov_session *session, const char *path);

/* Maps @counts to source with the session's options, and borrows both. */
struct view *session_view(struct ptcov_session *session, const struct ptcov_counts *counts,
			  GError **error);

/* What ptcov_export() writes to @path, if any, for the formats that are one file. */
GString *session_export(struct ptcov_session *session, const struct ptcov_counts *counts,
			const char *format, const char *path, GError **error);

void session_log(struct ptcov_session *session, enum ptcov_log_level level, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Seconds since @start, a value of g_get_monotonic_time(). */
static inline double seconds_since(int64_t start)
{
	return (g_get_monotonic_time() - start) / (double)G_USEC_PER_SEC;
}

struct ptcov_target {
	struct raw_target raw; /* its images are those of @placed */
	GArray *placed;	       /* struct placed_image; owns the images */
	GTree *spans;	       /* struct address_range, as in the trace, to the image there */
};

DEFINE_AUTO(ptcov_target, ptcov_target_free)

/* The name of the output with @suffix, for a prefix as ptcov_write() takes it. */
char *output_path(const char *prefix, const char *suffix);

/* Fails if one of @outputs, a set of enum ptcov_output, is the file @input. */
bool outputs_spare(const char *prefix, unsigned int outputs, const char *input, GError **error);

/* Fails unless the folder of @prefix is writable: worth knowing before a long decoding. */
bool output_check(const char *prefix, GError **error);

#endif /* PTCOV_API_API_H */
