/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_SLICER_STATE_H
#define PTCOV_SLICE_SLICER_STATE_H

/* What slicer.c shares with ending.c. */

#include "slice/inspect.h"
#include "slice/queue.h"

struct slicer {
	struct reader *reader;
	struct warning_sink warnings;
	bool inspecting;
	struct timeline *timeline;
	struct loss loss;
	unsigned int watch;
	uint64_t unread_bytes; /* known to follow where a damaged recording breaks off */

	GArray *events;	      /* struct sideband, not yet in the timeline */
	size_t sorted_events; /* how many of those, from the first, are in order of time */
	bool sorts_late;      /* the rest wait for the end of the batch */
	GArray *arrivals;     /* struct arrival, not yet released */
	GPtrArray *queues;    /* in order of appearance */
	GHashTable *queue_index;
	struct evictor evictor;
	guint next_queue;
	uint64_t next_index;

	uint64_t rounds;
	uint64_t latest;       /* the highest time read */
	uint64_t round_latest; /* the same when the last round ended */
	uint64_t settled;      /* and when the one before it did: no earlier record is to come */
	uint64_t applied;      /* the timeline has the events up to this time */
	bool had_late_drop;
	bool in_round; /* a buffer's contents have come since a round last ended */
	bool read_all;
};

static inline struct metadata *metadata_of(const struct slicer *slicer)
{
	return &slicer->reader->metadata;
}

static inline bool overwrites(const struct slicer *slicer)
{
	return metadata_of(slicer)->snapshots || metadata_of(slicer)->sampled;
}

/* Events on CPUs trace every task, whatever their inherit bit says. */
static inline bool misses_children(const struct metadata *metadata)
{
	return !metadata->trace_event->inherit &&
	       (!metadata->per_cpu || metadata->trace_event->enable_on_exec ||
		metadata->switches == SWITCHES_TASK);
}

/* Lets the queues hand out the trace that came at least @age ends of a round ago. */
void slicer_release(struct slicer *slicer, uint64_t age, size_t held_back);

/* Call this once all is read. It releases the trace that can be trusted, and tallies the rest. */
void slicer_finish(struct slicer *slicer);

#endif /* PTCOV_SLICE_SLICER_STATE_H */
