/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PERFDATA_RECORDS_H
#define PTCOV_EMULATOR_PERFDATA_RECORDS_H

/* The layout of perf's side-band records. */

#include "emulator/perfdata/events.h"

#define COMM_SIZE 16

/* nanoseconds = TIME_ZERO + ticks * TIME_MULT / 2^TIME_SHIFT. As on hardware, zero is negative. */
#define TIME_SHIFT 31
#define TIME_MULT (((1ULL << TIME_SHIFT) * 1000) / TICKS_PER_MICROSECOND)
#define TIME_ZERO (-15000000000ULL)

struct task_id {
	int32_t pid, tid;
};

/* Where a record goes, and what its sample id says. */
struct origin {
	GString *out;
	const struct event *event;
	struct task_id task;
	unsigned int cpu;
	uint64_t tsc; /* 0 in a record that perf makes up */
};

/* Appends a header and returns the offset for record_end(), which fills in the size. */
size_t record_begin(GString *out, uint32_t type, uint16_t misc);
void record_end(GString *out, size_t start);

void record_comm(const struct origin *origin, const char *comm, bool exec);
void record_mmap(const struct origin *origin, const struct mapping *mapping);
void record_kernel_mmap(const struct origin *origin);
void record_cgroup(const struct origin *origin, const char *name);

/* @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void record_task(const struct origin *origin, uint32_t type, struct task_id task,
		 struct task_id parent);
void record_itrace_start(const struct origin *origin);
void record_aux(const struct origin *origin, uint64_t offset, uint64_t size, uint64_t flags);
void record_lost(const struct origin *origin, uint64_t count);

/* @other is NULL for a plain SWITCH. */
void record_switch(const struct origin *origin, uint16_t misc, const struct task_id *other);
void record_sched_switch(const struct origin *origin, struct task_id next);

/* @trace is used only if the event samples the AUX area. */
void record_sample(const struct origin *origin, uint64_t ip, const char *trace, size_t size);

/* The TRACING_DATA feature that describes record_sched_switch()'s payload. */
void append_tracing_data(GString *out);

#endif /* PTCOV_EMULATOR_PERFDATA_RECORDS_H */
