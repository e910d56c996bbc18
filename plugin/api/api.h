/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_API_H
#define PTCOV_API_API_H

#include "decode/decode.h"
#include "report/view.h"

#include <ptcov.h>

/*
 * The top of the library. A session holds the options of a job, and the session_*() calls here run
 * the pipeline with them: a recording goes in, and counts, coverage and output files come out. The
 * commands call these directly. Each function of ptcov.h is a wrapper around one of them that turns
 * its GError into a struct ptcov_error, so that programs need not know GLib.
 */

struct ptcov_error {
	enum ptcov_error_code code;
	char *message;
};

DEFINE_AUTO(ptcov_error, ptcov_error_free)

/* Takes @cause, which may be NULL, and hands it to the caller. Returns 0 if it is, or else -1. */
int api_result(GError *cause, struct ptcov_error **error);

struct ptcov_session {
	/* The options. api/options.h sets them from text. */
	struct image_search search;
	struct decode_options decode;
	struct source_options source;
	struct patch *patch;  /* or NULL */
	uint64_t options_set; /* a bit for each row of session_options[] */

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

/* Decodes a recording or loads a counts file, whichever @path is. */
struct ptcov_counts *session_read(struct ptcov_session *session, const char *path, GError **error);

/* Decodes the recording at @name or, with a @target, the bare packets in @trace. */
struct ptcov_counts *session_decode(struct ptcov_session *session, const char *name,
				    const struct ptcov_target *target, GBytes *trace,
				    GError **error);

/* Maps @counts to source with the session's options, and borrows both. */
struct view *session_view(struct ptcov_session *session, const struct ptcov_counts *counts,
			  GError **error);

/* The coverage of all labels together. Fails if it is empty. */
struct ptcov_coverage *session_coverage(struct ptcov_session *session,
					const struct ptcov_counts *counts, GError **error);

/* Writes the files of the main job, as ptcov.h describes for ptcov_write(). */
bool session_write(struct ptcov_session *session, const struct ptcov_counts *counts,
		   const char *prefix, unsigned int outputs, struct ptcov_coverage **coverage,
		   GError **error);

/* Writes a format that is one file to @path or, if that is NULL, to standard output. */
bool session_export(struct ptcov_session *session, const struct ptcov_counts *counts,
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

bool target_add_elf(struct ptcov_target *target, const char *path, uint64_t bias, GError **error);
bool target_add_code(struct ptcov_target *target, const char *name, GBytes *code, uint64_t address,
		     unsigned int bits, GError **error);

#endif /* PTCOV_API_API_H */
