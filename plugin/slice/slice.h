/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_SLICE_H
#define PTCOV_SLICE_SLICE_H

#include "base/loss.h"
#include "pt/psb.h"

#include <glib.h>
#include <stdint.h>

/* How much of the following trace a slice carries: enough for a PSB+ and the packet after it. */
#define SLICE_LOOKAHEAD 512

/* From an AUX record: the trace before @offset was written by @time, the rest after it. */
struct time_mark {
	int64_t offset; /* from the slice's first byte; may lie outside the slice */
	uint64_t time;
};

/*
 * A piece of one queue's trace that decodes by itself. It begins with a PSB and holds whole PSB
 * periods with no gap, or else it is the trace from a gap to the first PSB after it. Slices depend
 * on the recording alone, never on the number of threads.
 */
struct slice {
	const uint8_t *data;
	size_t size;
	/*
	 * Bytes readable after @size. They begin with the next PSB, and are SLICE_LOOKAHEAD long
	 * unless the stream ends sooner. 0 if a gap or the end of the trace follows.
	 */
	size_t lookahead;
	bool lacks_psb; /* it begins where the kernel restarted the trace after a gap */

	uint64_t index;	    /* counts up over all queues, for --shard */
	int cpu;	    /* -1 in a per-thread recording */
	int32_t tid;	    /* in a per-thread recording */
	uint64_t reference; /* a whole TSC value near the slice, or 0 */

	/* In order: the marks inside the slice, and the nearest on each side if there is one. */
	struct time_mark *marks;
	size_t mark_count;

	GBytes *owner; /* keeps @data alive */
};

/* Safe from any thread. */
void slice_free(struct slice *slice);

/*
 * Cuts a bare stream into a new array of slices, for thread 0, each of which the caller frees.
 * Tallies what precedes the first.
 */
GPtrArray *slice_raw(GBytes *trace, struct loss *loss);

#endif /* PTCOV_SLICE_SLICE_H */
