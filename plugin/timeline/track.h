/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TIMELINE_TRACK_H
#define PTCOV_TIMELINE_TRACK_H

#include "timeline/timeline.h"

/* The stints of one CPU or thread. Neither their starts nor their ends ever go down. */
struct track {
	GArray *stints; /* NULL until there is one */
};

void track_clear(struct track *track);

/* Adds a stint with no end. Any others that have none must have begun at the same time. */
void track_open(struct track *track, struct stint stint, uint64_t time);

/* Ends the stints that have no end. */
void track_close(struct track *track, uint64_t time);

/* Drops stints that ended before @time. */
void track_forget(struct track *track, uint64_t time);

const struct stint *track_find(const struct track *track, uint64_t from, uint64_t to,
			       size_t *count);

#endif /* PTCOV_TIMELINE_TRACK_H */
