/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_WORKERS_H
#define PTCOV_DECODE_WORKERS_H

#include "decode/engine/engine.h"
#include "decode/scan/scan.h"

/* All that one thread needs to decode slices. */
struct worker {
	struct scanner scanner;
	struct engine *engine;
	struct engine_results results;
	uint64_t bytes;
	int64_t microseconds;
};

/* Threads that take slices in any order. They start only as there is work for them. */
struct workers;

enum slice_job {
	JOB_DECODE,	   /* and free the slice */
	JOB_NOTE_PTWRITES, /* and leave it to the caller */
};

/*
 * The caller's thread decodes too, which keeps the queue short. With @caller_reads it never does,
 * since a pipe that is not drained makes perf lose trace; the caller then bounds the queue.
 */
struct workers *workers_new(struct traced_system *system, const struct decode_options *options,
			    bool caller_reads);
void workers_free(struct workers *workers);
DEFINE_AUTO(workers, workers_free)

/* Call workers_wait() before changing @job. */
void workers_add(struct workers *workers, struct slice *slice, enum slice_job job);

/* Waits until no thread looks at a slice or the timeline. */
void workers_wait(struct workers *workers);

/* Ends the threads. Returns each struct worker with its results complete; the array is borrowed. */
const GPtrArray *workers_finish(struct workers *workers);

#endif /* PTCOV_DECODE_WORKERS_H */
