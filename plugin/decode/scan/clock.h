/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_CLOCK_H
#define PTCOV_DECODE_SCAN_CLOCK_H

#include "pt/packet.h"
#include "pt/trace_config.h"
#include "slice/slice.h"

/* Both ends are included, and are in the timeline's units. */
struct interval {
	uint64_t from, to;
};

/* What a timing packet said: so many ticks of the crystal clock after a TSC value. 0 for none. */
struct stamp {
	uint64_t tsc, ticks;
};

/*
 * Bounds the time at which a packet of one PSB period was written. It reads the timing packets
 * by itself, and only as far as it is asked, so that most periods never pay for them.
 */
struct clock {
	const struct trace_config *config;
	const struct slice *slice;
	struct interval period; /* from this PSB to the next */

	struct packet_reader reader; /* just after the packet that gave @next */
	struct stamp last, next;
	uint64_t tsc; /* of the last TSC packet */
	/* Since the last TMA: its TSC, its crystal clock, and the crystal clock at the last MTC. */
	uint64_t tma_tsc, tma_ctc, ctc;
	bool aligned, seen_mtc;
};

/* The period runs from the PSB at @start to @end, both offsets in @slice. */
void clock_start(struct clock *clock, const struct trace_config *config, const struct slice *slice,
		 size_t start, size_t end);

/* The packet at @offset is a TSC, and none before it will be asked about. */
void clock_skip_to_tsc(struct clock *clock, size_t offset);

/* When the packet at @offset was written. Offsets must not decrease from call to call. */
struct interval clock_at(struct clock *clock, size_t offset);

#endif /* PTCOV_DECODE_SCAN_CLOCK_H */
