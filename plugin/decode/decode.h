/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decoding turns a recording, or a bare stream of packets, into counts by address. It cuts the
 *trace into slices, hands those to worker threads and adds up what they have counted. The caller
 *owns the counts that come back.
 *
 * A worker takes one PSB period at a time through the folders below this one:
 *
 *	engine/	 what the others share: code locations, the branch log, counters, options
 *	scan/	 turns the packets of a period into a branch log
 *	libipt/	 follows a branch log through the code with libipt, and defines the right counts
 *	fast/	 does the same from its caches, and leaves damaged trace to the libipt engine
 *	edges/	 the decoder for fuzzers, which counts edges of many short traces
 */
#ifndef PTCOV_DECODE_DECODE_H
#define PTCOV_DECODE_DECODE_H

#include "decode/engine/options.h"

/* @path is as for slicer_open(). Fails, with the cause, if nothing could be decoded. */
struct ptcov_counts *decode_recording(const char *path, struct image_store *store,
				      const struct decode_options *options, GError **error);

/* Decodes a bare packet stream. @name is for messages. */
struct ptcov_counts *decode_raw(const char *name, GBytes *trace, const struct raw_target *raw,
				const struct decode_options *options, GError **error);

#endif /* PTCOV_DECODE_DECODE_H */
