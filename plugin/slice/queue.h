/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_QUEUE_H
#define PTCOV_SLICE_QUEUE_H

#include "slice/stream.h"

/* The trace of one CPU or thread, on its way from chunks to slices. */
struct queue {
	struct trace_source source;
	uint64_t bytes;	   /* so far, without padding and overlaps */
	uint64_t cut;	   /* the trace before this offset is handed out or lost */
	uint64_t released; /* the trace before this offset may be handed out */
	bool complete;	   /* nothing after @released ever will be */
	bool restarts;	 /* after a gap the trace goes on with a whole packet, unlike a snapshot */
	bool began_late; /* the buffer had held trace before the first chunk */
	bool lacks_mark; /* the record for its last trace is known to have been dropped */

	struct stream stream;
	bool at_psb;	     /* a PSB lies at @cut */
	bool overlong;	     /* @cut lies somewhere in a PSB period that is past the limit */
	uint64_t run_start;  /* of the last run of snapshots without a gap */
	uint64_t source_end; /* where the last snapshot ended in the buffer */
	GArray *marks;	     /* struct time_mark, with offsets in the stream */
	GSequence *gaps;     /* the offsets at which trace is missing */
	uint64_t last_gap;
};

struct queue *queue_new(struct trace_source source, struct evictor *evictor);
void queue_free(struct queue *queue);

/* These take over @chunk. A sample's @offset is not looked at. */
void queue_add_chunk(struct queue *queue, struct trace_chunk *chunk, struct loss *loss);
void queue_add_snapshot(struct queue *queue, struct trace_chunk *chunk, bool is_sample);

void queue_add_mark(struct queue *queue, uint64_t offset, uint64_t time);
void queue_add_gap(struct queue *queue, uint64_t offset, struct loss *loss);

/* The offset after the last chunk. */
uint64_t queue_end(const struct queue *queue);

/* The offset of the last mark up to @time, or 0. */
uint64_t queue_written_by(const struct queue *queue, uint64_t time);

/* A time before all trace that has not been handed out. */
uint64_t queue_earliest_time(const struct queue *queue);

/* Ends the queue after its last chunk, or at @limit. */
void queue_finish(struct queue *queue, uint64_t limit);

/* The next slice, without an index, or NULL. Tallies the trace that it has to pass over. */
struct slice *queue_next_slice(struct queue *queue, struct loss *loss);

#endif /* PTCOV_SLICE_QUEUE_H */
