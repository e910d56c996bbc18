/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PERFDATA_EVENTS_H
#define PTCOV_EMULATOR_PERFDATA_EVENTS_H

#include "emulator/settings.h"

#include <linux/perf_event.h>

#define PMU_TYPE_INTEL_PT 8
#define PMU_TYPE_CPU_ATOM 10
#define SCHED_SWITCH_ID 316
#define MAX_EVENTS 5

struct event {
	const char *name;
	struct perf_event_attr attr;
	uint64_t first_id; /* there is one for each queue */
};

/* The events that perf record would open. Those that it would not are NULL. */
struct events {
	struct event list[MAX_EVENTS];
	unsigned int count;
	unsigned int queues; /* one for each CPU, or just one with --per-thread */
	const struct event *pt, *tracking, *switches;
	const struct event *sampled, *sampled_on_atom;
};

void events_init(struct events *events, const struct settings *settings);

/* The first of the small cores of a hybrid CPU. */
static inline unsigned int first_atom_cpu(const struct settings *settings)
{
	return (settings->parameters.cpus + 1) / 2;
}

#endif /* PTCOV_EMULATOR_PERFDATA_EVENTS_H */
