/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TIMELINE_BUILDER_H
#define PTCOV_TIMELINE_BUILDER_H

#include "base/error.h"
#include "perfdata/sideband.h"
#include "timeline/timeline.h"

/* Without @has_switches, any live process may be on any CPU. */
struct timeline *timeline_new(bool has_switches);

/* Events come in time order; one that is late takes effect at the time of the one before it. */
void timeline_add(struct timeline *timeline, const struct sideband *event);

/* Allows the timeslices of @cpu that ended before @time to be dropped. */
void timeline_forget(struct timeline *timeline, int cpu, uint64_t time);

/* Every struct mapped_file, in the order of their first mapping. */
const GPtrArray *timeline_files(const struct timeline *timeline);

/*
 * The first time after @time at which a task came onto @cpu, from who knows where, or TIME_END. An
 * exec is no such arrival.
 */
uint64_t timeline_next_arrival(const struct timeline *timeline, int cpu, uint64_t time);

/* Whether any process has made an exec. */
bool timeline_has_workload(const struct timeline *timeline);

/* Whether the first process that made an exec has threads left, or with @first_only, its first. */
bool timeline_workload_is_alive(const struct timeline *timeline, bool first_only);

bool timeline_has_live_process(const struct timeline *timeline);

/* A new array of the struct timeslice of all threads, in no order. */
GArray *timeline_all_thread_timeslices(const struct timeline *timeline);

#endif /* PTCOV_TIMELINE_BUILDER_H */
