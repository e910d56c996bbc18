/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_FEED_H
#define PTCOV_SLICE_FEED_H

#include "base/error.h"
#include "base/loss.h"
#include "base/util.h"
#include "pt/trace_config.h"
#include "slice/slice.h"
#include "timeline/timeline.h"

#include <signal.h>

/*
 * The front half of the pipeline: turns a recording into a timeline and slices, a batch at a time.
 * A pipe is many batches of a bounded size; a file is one, unless it has millions of switches.
 *
 *	while (feed_read(feed, &error) > 0) {
 *		wait until the earlier slices are decoded;
 *		feed_advance(feed);
 *		while ((slice = feed_next_slice(feed)))
 *			hand it to a thread;
 *	}
 */
struct feed;

/*
 * @path is a perf.data file or directory, a FIFO, or "-" for standard input. Fails, with the
 * remedy, on anything that holds no Intel PT control flow. Once *@stop is set (it may be NULL), a
 * pipe is read for at most two more seconds.
 */
struct feed *feed_open(const char *path, const volatile sig_atomic_t *stop,
		       const struct warning_sink *warnings, GError **error);
void feed_close(struct feed *feed);
DEFINE_AUTO(feed, feed_close)

/* Reads a batch and leaves the timeline alone. Returns 1, or 0 when no batch is left, or -1. */
int feed_read(struct feed *feed, GError **error);

/* Adds the batch's side-band records to the timeline. */
void feed_advance(struct feed *feed);

/*
 * The next slice for whose whole time the timeline is complete, or NULL until the next batch. Take
 * slices only as they are needed: the pages of earlier ones leave resident memory meanwhile.
 */
struct slice *feed_next_slice(struct feed *feed);

const struct trace_config *feed_config(const struct feed *feed);
const struct timeline *feed_timeline(const struct feed *feed);

struct feed_totals {
	uint64_t trace_bytes;	 /* so far, with overlaps counted once */
	uint64_t expected_bytes; /* for progress; 0 in a pipe */
	struct loss loss;	 /* what never reached a slice */
	unsigned int watch;	 /* enum watch_flag */
	uint64_t identity;	 /* the same for every reading of one recording */
};

void feed_totals(const struct feed *feed, struct feed_totals *totals);

/* Every struct mapped_file so far, in a fixed order. Borrowed. */
const GPtrArray *feed_files(const struct feed *feed);

#endif /* PTCOV_SLICE_FEED_H */
