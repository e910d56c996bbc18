/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_LOSS_H
#define PTCOV_BASE_LOSS_H

#include <stdint.h>

/* Why some of a run is not in the counts. Counts files store these numbers: only append. */
enum loss_cause {
	LOSS_OVERFLOW,	    /* the CPU dropped packets (OVF); size unknown */
	LOSS_TRUNCATED,	    /* the AUX buffer was full or had a gap; size unknown */
	LOSS_SIDEBAND,	    /* LOST records; events counts the records that were dropped */
	LOSS_CUT_FILE,	    /* the recording ends early; bytes are those known to be missing */
	LOSS_NO_PSB,	    /* bytes before the first PSB of a stream or after a gap */
	LOSS_BAD_PACKET,    /* bytes from an undecodable packet to the next PSB */
	LOSS_MISMATCH,	    /* the trace does not fit the code */
	LOSS_MISSING_IMAGE, /* code in a file that was not found, or is another build */
	LOSS_ANONYMOUS,	    /* code with no file behind it, such as a JIT compiler's */
	LOSS_UNMAPPED,	    /* code at an address that no recorded mapping covers */
	LOSS_AMBIGUOUS,	    /* the timestamps cannot tell which mapping or thread it was */
	LOSS_KERNEL,	    /* kernel or guest code: skipped by design, so no part of --max-loss */
	LOSS_PERF_GAP,	    /* the plugin saw perf's decoder lose the trace; size unknown */
	LOSS_ERRATUM,	    /* BDM64: either way of a branch may have led to a TSX abort */
	LOSS_MISSING_PART,  /* a file of --switch-output is gone or was overwritten; size unknown */
	LOSS_CAUSES
};

struct loss {
	struct {
		uint64_t events;
		uint64_t bytes; /* of trace */
	} by_cause[LOSS_CAUSES];
};

static inline void loss_add(struct loss *loss, enum loss_cause cause, uint64_t events,
			    uint64_t bytes)
{
	loss->by_cause[cause].events += events;
	loss->by_cause[cause].bytes += bytes;
}

static inline void loss_add_all(struct loss *loss, const struct loss *other)
{
	for (int cause = 0; cause < LOSS_CAUSES; cause++)
		loss_add(loss, cause, other->by_cause[cause].events, other->by_cause[cause].bytes);
}

/* Ways in which a recording watched less than the whole run. Stored in counts files too. */
enum watch_flag {
	WATCH_SNAPSHOT = 1 << 0,	  /* snapshot mode */
	WATCH_SAMPLED = 1 << 1,		  /* --aux-sample */
	WATCH_ATTACHED = 1 << 2,	  /* -p, -t, -a or -C: start-up was not seen */
	WATCH_FILTERED = 1 << 3,	  /* address filters */
	WATCH_UNTRACED_CHILDREN = 1 << 4, /* --per-thread, and the program started other tasks */
	WATCH_SELECTED = 1 << 5,	  /* --pid, --tid, --comm, --cpu or --time */
	WATCH_INTERRUPTED = 1 << 6,	  /* reading was stopped by a signal */
	WATCH_EMULATED = 1 << 7,	  /* made by the emulated recorder */
	WATCH_PAUSED = 1 << 8,	 /* tracestop, aux-action or --control could stop the trace */
	WATCH_OUTLIVED = 1 << 9, /* traced tasks were still running when the recording ended */
	WATCH_PARTS_MISSING = 1 << 10, /* only some of the files of --switch-output were read */
	WATCH_UNTRACED_EXEC = 1 << 11, /* the kernel stopped tracing at a set-user-ID program */
	WATCH_UNKNOWN = 1 << 12,       /* the perf plugin could not tell what was traced */
};

#endif /* PTCOV_BASE_LOSS_H */
