/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PERFDATA_OUTPUT_H
#define PTCOV_EMULATOR_PERFDATA_OUTPUT_H

/*
 * Writes perf.data. Side-band records (records.c) and chunks of trace go in, and a file or a pipe
 * comes out, with the headers that describe the events (events.c) and the machine (metadata.c).
 */

#include "base/output.h"
#include "emulator/perfdata/metadata.h"

#include <perf/event.h>
#include <stdio.h>
#include <zstd.h>

/* One perf.data, as a file or a pipe. A file is written aside and moved into place when closed. */
struct output {
	struct metadata metadata;
	char *path;
	struct output_stream *stream; /* NULL once closed */
	uint64_t offset;
	ZSTD_CStream *compressor;
	bool is_later_part; /* of --switch-output */
	int failure;	    /* the errno of the first write that failed */
};

/* Call output_clear() whether or not this succeeds. */
bool output_open(struct output *output, const char *path, const struct metadata *metadata,
		 GError **error);

/* Makes this a later file of --switch-output. It takes over the zstd stream of the one before. */
void output_continue(struct output *output, ZSTD_CStream *compressor);

/* Writes all that precedes the first event. */
void output_begin(struct output *output, int32_t target);

/* Records that perf makes itself; the kernel's records, which -z compresses; trace. */
void output_records(struct output *output, const GString *records);
void output_kernel_records(struct output *output, const GString *records);
void output_chunk(struct output *output, struct perf_record_auxtrace record, const char *trace);
void output_end_round(struct output *output);

/* If @killed, leaves what a killed perf leaves: no sizes, no features and half a record. */
bool output_close(struct output *output, bool killed, GError **error);

/* Removes the file unless it was closed. */
void output_clear(struct output *output);

#endif /* PTCOV_EMULATOR_PERFDATA_OUTPUT_H */
