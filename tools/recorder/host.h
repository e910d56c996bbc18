/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_HOST_H
#define PTCOV_RECORDER_HOST_H

/* What this machine lets this user record, from /proc, /sys and the resource limits. */

#include "base/error.h"

#include <stdint.h>

#define KIB 1024
#define PERF_REMEDY "install it (Debian: linux-perf)"
#define HOST_PAGE 4096
#define HOST_UNLIMITED UINT64_MAX

struct host {
	bool is_intel, is_virtual, cpu_has_pt;
	bool has_pmu;
	bool scatters; /* the CPU can write trace to more than one block of memory */
	unsigned int address_ranges;
	unsigned int cpus;
	int paranoid;
	bool may_monitor; /* whatever perf_event_paranoid says */
	uint64_t memory;  /* bytes available */

	/* Bytes of buffers that may be locked: so many for each CPU, and so many on top. */
	uint64_t free_lock_per_cpu, lock_limit;
};

/* A cause and its remedy; both are static. */
struct obstacle {
	const char *cause, *remedy;
};

/* So many pairs of buffers, and their sizes in bytes. */
struct buffer_plan {
	uint64_t count;
	uint64_t records, trace;
};

/*
 * Whatever cannot be read is taken to be as on a plain Linux. If PTCOV_HOST_ROOT is set, proc and
 * sys are looked for there.
 */
void host_probe(struct host *host);

/* These return NULL if nothing stands in the way. */
const struct obstacle *host_pt_obstacle(const struct host *host);
const struct obstacle *host_permission_obstacle(const struct host *host, bool whole_cpus,
						bool kernel);

/* The threads that the processes of a list such as "12,34" have now; at least 1. */
uint64_t host_count_threads(const char *pids);

/*
 * The largest @count buffers that are worth having and allowed, or else the smallest that perf
 * takes. Those of snapshots and samples are @overwritten.
 */
struct buffer_plan host_plan_buffers(const struct host *host, uint64_t count, bool overwritten);
bool host_allows(const struct host *host, struct buffer_plan plan);

/* What to do if @plan is small enough to lose trace, or else NULL. Free it with g_free(). */
char *host_buffer_advice(const struct host *host, struct buffer_plan plan);

#endif /* PTCOV_RECORDER_HOST_H */
