/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_LOCATOR_H
#define PTCOV_DECODE_SCAN_LOCATOR_H

#include "decode/scan/tie_break.h"
#include "decode/scan/traced_system.h"

#define HOT_PLACES 4
#define CACHED_PLACES 32

/* The known code that was used last, laid out for one vector comparison. */
struct hot_places {
	uint64_t start[HOT_PLACES];
	uint64_t size[HOT_PLACES];
	location_t offset[HOT_PLACES]; /* to add to an address */
};

/*
 * Turns the addresses of one PSB period into locations, by working out which thread runs and what
 * it has mapped. It starts each period afresh, so its answers do not depend on how work is shared.
 */
struct locator {
	struct hot_places hot;
	const char *label;		   /* of the running thread; NULL if it is not selected */
	const struct address_space *space; /* of the first thread that may be running */

	struct traced_system *system;
	bool has_one_label; /* whichever thread runs */
	const struct slice *slice;
	struct clock clock;
	struct tie_breaker ties;
	unsigned int mode; /* 16, 32 or 64; 0 until the trace says */
	bool in_guest;

	const struct timeslice *in_period; /* all that overlap the period */
	size_t in_period_count;
	size_t passed; /* of those, how many ended before the time that was last asked about */

	GPtrArray *timeslices; /* those that may be running */
	bool settled;	       /* all threads of the period share one address space and one label */
	bool thread_unknown;   /* @timeslices is out of date */
	bool label_unclear;
	uint64_t earliest;	/* the evidence so far puts the trace at or after this time */
	uint64_t entry_address; /* where the thread resumed */
	struct interval entry_time;

	struct place cached[CACHED_PLACES];
	size_t cached_count;
	const struct address_space *cached_space; /* NULL if the cache is for several */
	size_t next_hot;

	GArray *candidates; /* scratch */
	GHashTable *files;  /* struct traced_file by mapped file, to look up without a lock */
};

void locator_init(struct locator *locator, struct traced_system *system);
void locator_clear(struct locator *locator);

/* The period runs from @start to @end in @slice; other offsets count from the slice's start too. */
void locator_start_period(struct locator *locator, const struct slice *slice, size_t start,
			  size_t end);

/* The thread left user mode: before the instruction at @address or, if 0, by a system call. */
void locator_note_stop(struct locator *locator, uint64_t address);
/* Trace was lost, and with it perhaps a switch. */
void locator_note_gap(struct locator *locator);
void locator_note_ptwrite(struct locator *locator, uint64_t operand, size_t offset);
void locator_set_mode(struct locator *locator, unsigned int mode, bool in_guest);

/* What lies at @address, which the packet at @offset names. */
struct place locator_find(struct locator *locator, uint64_t address, size_t offset);

/* The location of @address if it is known code that needs no look at the time, else NOWHERE. */
location_t locator_find_lasting(struct locator *locator, uint64_t address);

#endif /* PTCOV_DECODE_SCAN_LOCATOR_H */
