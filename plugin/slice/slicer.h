/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This folder turns a recording into work that threads can share. perf copies each buffer's trace
 * out in chunks of any size, between side-band records that come out of order. The slicer puts the
 * side band in order and builds the timeline from it. It joins the chunks of each buffer in a
 * queue, and cuts that at PSBs into slices. The caller owns the slices; the slicer owns the
 * timeline.
 */
#ifndef PTCOV_SLICE_SLICER_H
#define PTCOV_SLICE_SLICER_H

#include "base/error.h"
#include "base/loss.h"
#include "base/util.h"
#include "pt/trace_config.h"
#include "slice/slice.h"
#include "timeline/timeline.h"

#include <signal.h>

/*
 * The slicer works a batch at a time, since the timeline must not change while slices are decoded.
 * A pipe is many batches of a bounded size; a file is one, unless it has millions of switches.
 *
 *	while (slicer_read(slicer, &error) > 0) {
 *		wait until the earlier slices are decoded;
 *		slicer_advance(slicer);
 *		while ((slice = slicer_next_slice(slicer)))
 *			hand it to a thread;
 *	}
 */
struct slicer;

/*
 * @path is a perf.data file or directory, a FIFO, or "-" for standard input. Fails, with the
 * remedy, on anything that holds no Intel PT control flow. Once *@stop is set (it may be NULL), a
 * pipe is read for at most two more seconds.
 */
struct slicer *slicer_open(const char *path, const volatile sig_atomic_t *stop,
			   const struct warning_sink *warnings, GError **error);
void slicer_close(struct slicer *slicer);
DEFINE_AUTO(slicer, slicer_close)

/* Call this before the first batch to have the identity in the totals. */
void slicer_want_identity(struct slicer *slicer);

/*
 * Reads a batch. Once a slice has been taken, this leaves the timeline alone. Returns 1, or 0 when
 * no batch is left, or -1.
 */
int slicer_read(struct slicer *slicer, GError **error);

/* Adds the batch's side-band records to the timeline. */
void slicer_advance(struct slicer *slicer);

/*
 * The next slice for whose whole time the timeline is complete, or NULL until the next batch. Take
 * slices only as they are needed: the pages of earlier ones leave resident memory meanwhile.
 */
struct slice *slicer_next_slice(struct slicer *slicer);

/* Whether "ptcov-perf record" set out to name the tests of a suite in this recording. */
bool slicer_names_tests(const struct slicer *slicer);

const struct trace_config *slicer_config(const struct slicer *slicer);
const struct timeline *slicer_timeline(const struct slicer *slicer);

struct slicer_totals {
	uint64_t trace_bytes;	 /* so far, with overlaps counted once */
	uint64_t expected_bytes; /* for progress; 0 in a pipe */
	struct loss loss;	 /* what never reached a slice */
	unsigned int watch;	 /* enum watch_flag */
	uint64_t identity;	 /* the same for every reading of one recording */
};

void slicer_totals(const struct slicer *slicer, struct slicer_totals *totals);

/* Every struct mapped_file so far, in a fixed order. Borrowed. */
const GPtrArray *slicer_files(const struct slicer *slicer);

#endif /* PTCOV_SLICE_SLICER_H */
