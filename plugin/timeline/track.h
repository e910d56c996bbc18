/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TIMELINE_TRACK_H
#define PTCOV_TIMELINE_TRACK_H

#include "timeline/timeline.h"

/* The timeslices of one CPU or thread. Neither their starts nor their ends ever go down. */
struct track {
	GArray *timeslices; /* NULL until there is one */
};

void track_clear(struct track *track);

/* Adds a timeslice with no end. Any others that have none must have begun at the same time. */
void track_open(struct track *track, struct timeslice timeslice, uint64_t time);

/* Ends the timeslices that have no end. */
void track_close(struct track *track, uint64_t time);

/* Drops timeslices that ended before @time. */
void track_forget(struct track *track, uint64_t time);

const struct timeslice *track_find(const struct track *track, uint64_t from, uint64_t to,
				   size_t *count);

#endif /* PTCOV_TIMELINE_TRACK_H */
