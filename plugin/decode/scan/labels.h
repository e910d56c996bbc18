/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_LABELS_H
#define PTCOV_DECODE_SCAN_LABELS_H

#include "decode/engine/options.h"
#include "timeline/timeline.h"

/*
 * Says under which label a thread's code is counted, if at all: --label, --split-by and the
 * selection flags. Labels are interned. Safe from many threads.
 */
struct labeller;

/* A point in the trace. These order the ptwrites of a thread, in this order of fields. */
struct moment {
	uint64_t time; /* a lower bound */
	uint64_t slice;
	uint64_t offset;
};

/* Borrows @options. */
struct labeller *labeller_new(const struct decode_options *options, GError **error);
void labeller_free(struct labeller *labeller);

bool labeller_selects(const struct labeller *labeller);
/* Whether nothing is split or left out, so that all code has the same label. */
bool labeller_has_one_label(const struct labeller *labeller);
bool labeller_selects_cpu(const struct labeller *labeller, int cpu);
/* Whether the label of one timeslice can change as time passes. */
bool labeller_needs_time(const struct labeller *labeller);
bool labeller_splits_by_ptwrite(const struct labeller *labeller);

/* Whether it makes no difference to the label which of the two ran. */
bool labeller_alike(const struct labeller *labeller, const struct timeslice *a,
		    const struct timeslice *b);

/* NULL if the code is not selected. @timeslice is NULL if the thread is unknown. */
const char *labeller_label(struct labeller *labeller, const struct timeslice *timeslice,
			   const struct moment *moment);

/*
 * A thread's last ptwrite may lie in any earlier slice, so a first pass over the trace notes them
 * all. Labels are right once that pass is closed.
 */
void labeller_open_ptwrites(struct labeller *labeller);
void labeller_note_ptwrite(struct labeller *labeller, int32_t tid, const struct moment *moment,
			   uint64_t operand);
void labeller_close_ptwrites(struct labeller *labeller);
bool labeller_has_ptwrites(const struct labeller *labeller);

#endif /* PTCOV_DECODE_SCAN_LABELS_H */
