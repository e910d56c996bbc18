/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_TIE_BREAK_H
#define PTCOV_DECODE_SCAN_TIE_BREAK_H

#include "base/loss.h"
#include "decode/engine/code.h"
#include "decode/scan/clock.h"
#include "timeline/timeline.h"

/* What lies at a range of addresses in the trace. */
struct place {
	uint64_t start, size;
	location_t location;		  /* of @start, or NOWHERE */
	enum loss_cause cause;		  /* if NOWHERE */
	const struct mapped_file *file;	  /* may be NULL */
	const struct code_region *region; /* NULL if NOWHERE */
};

static inline location_t place_location(const struct place *place, uint64_t address)
{
	return place->region ? place->location + (location_t)(address - place->start) : NOWHERE;
}

/* One thread and mapping to which an address could belong, for all that the timestamps say. */
struct candidate {
	const struct timeslice *timeslice;
	struct mapping mapping;
	struct place place;
	const struct image *image; /* of the mapping, even if it has no code here; or NULL */
};

/*
 * What one PSB period has shown so far. It decides between candidates where the timestamps are too
 * coarse to order a switch, an exec or an mmap against the trace.
 */
struct tie_breaker {
	uint64_t kernel_exit_time; /* in the timeline's units */
	uint64_t period_start;
	GHashTable *stops;   /* by tid: the address at which it was interrupted, or a system call */
	GHashTable *entered; /* the times of the mappings whose code has run */
	bool load_order_lost;

	/* The last look ahead: up to this offset, whether that mapping is yet to be finalised. */
	struct {
		uint64_t mapped_at;
		size_t until;
		bool finalised;
	} ahead;
};

void tie_breaker_init(struct tie_breaker *ties, const struct trace_config *config);
void tie_breaker_clear(struct tie_breaker *ties);
void tie_breaker_restart(struct tie_breaker *ties, uint64_t period_start);

/* The thread stopped before the instruction at @address or, if that is 0, in a system call. */
void tie_breaker_note_stop(struct tie_breaker *ties, int32_t tid, uint64_t address);
void tie_breaker_forget_stops(struct tie_breaker *ties);
void tie_breaker_note_entered(struct tie_breaker *ties, const struct mapping *mapping);

/* A thread resumes at @address and @time. Drops the candidates that the trace speaks against. */
void tie_breaker_narrow_threads(const struct tie_breaker *ties, GArray *candidates,
				uint64_t address, struct interval time);

/*
 * Of the mappings that one thread had at @address, oldest first: the one that runs, or NULL. @rest
 * reads the period from the packet that names @address.
 */
const struct candidate *tie_breaker_pick_mapping(struct tie_breaker *ties,
						 const struct candidate *candidates, size_t count,
						 uint64_t address, struct packet_reader rest);

#endif /* PTCOV_DECODE_SCAN_TIE_BREAK_H */
