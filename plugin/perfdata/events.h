/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_EVENTS_H
#define PTCOV_PERFDATA_EVENTS_H

#include "base/cursor.h"

#include <glib.h>
#include <linux/perf_event.h>

/* One opened instance of an event. */
struct event_id {
	uint64_t id;
	const struct perf_event_attr *attr;
	bool has_target; /* an ID_INDEX record gave @cpu and @tid */
	int32_t cpu, tid;
};

/* A recording's events, which decide how its records are laid out. */
struct event_table {
	GPtrArray *attrs; /* struct perf_event_attr */
	GHashTable *ids;  /* struct event_id */
	/* The kernel numbers events in a row, so this finds nearly all without the hash table. */
	const struct event_id *by_low_bits[1024];
};

/* What a record says of its own origin. Absent numbers are -1. */
struct sample {
	const struct perf_event_attr *attr;
	const struct event_id *source; /* or NULL */
	bool synthetic;		       /* perf made the record up from /proc */
	bool has_time;
	uint64_t time;
	int32_t pid, tid, cpu;
	struct cursor raw, aux; /* of a SAMPLE record; may be empty */
};

void events_init(struct event_table *events);
void events_clear(struct event_table *events);

/* @attr may be shorter or longer than ours. @ids holds 64-bit ids. */
bool events_add(struct event_table *events, struct cursor attr, struct cursor ids);

/* Reads the body of an ID_INDEX record. */
bool events_read_index(struct event_table *events, struct cursor body);

/* The first event of the PMU @type, or NULL. */
const struct perf_event_attr *events_find(const struct event_table *events, uint64_t type);

/* Read the body of a SAMPLE record, or the trailer of any other that the kernel writes. */
bool events_read_sample(const struct event_table *events, struct cursor body,
			struct sample *sample);
bool events_read_trailer(const struct event_table *events, struct cursor body,
			 struct sample *sample);

#endif /* PTCOV_PERFDATA_EVENTS_H */
