/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_ERROR_H
#define PTCOV_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/*
 * base/ holds what every stage needs and knows nothing of traces: errors (here), reading untrusted
 * bytes (cursor.h, input.h), input files (file.h, load.h), output files (output.h), and small
 * helpers. A function that can fail takes a GError, which the caller frees.
 */

#define PTCOV_ERROR ptcov_error_quark()

enum error_code {
	ERROR_IO,	   /* the system refused a read or a write */
	ERROR_NOT_FOUND,   /* a file that the input names is not there */
	ERROR_MISMATCH,	   /* a file is there, but is another build */
	ERROR_MALFORMED,   /* the input is damaged, cut short or of another kind */
	ERROR_UNSUPPORTED, /* the input is sound, but of no use for coverage or too new */
	ERROR_LIMIT,	   /* the input is past a stated limit */
	ERROR_EMPTY,	   /* there is nothing to count or to report */
	ERROR_USAGE,	   /* an option's value makes no sense */
};

GQuark ptcov_error_quark(void);

/* Sets @error and returns false. The message reads "FILE: cause; remedy". */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Receives a warning: one message without a final newline. The library itself never prints. */
struct warning_sink {
	void (*emit)(const char *message, void *context);
	void *context;
};

/* Does nothing if @sink or its function is NULL. */
void warning_emit(const struct warning_sink *sink, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif /* PTCOV_BASE_ERROR_H */
