/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_TRACEPOINT_H
#define PTCOV_PERFDATA_TRACEPOINT_H

#include "base/cursor.h"

/* The layout of sched:sched_switch, which stands in for SWITCH records before Linux 4.3. */
struct sched_switch;

/* Returns NULL if perf's @tracing_data is damaged or does not describe the tracepoint. */
struct sched_switch *sched_switch_new(struct cursor tracing_data);
void sched_switch_free(struct sched_switch *format);

/* The config of the event that samples it. */
uint64_t sched_switch_id(const struct sched_switch *format);

/* Reads the thread that comes in from a sample's raw data. */
bool sched_switch_next(const struct sched_switch *format, struct cursor raw, int32_t *tid);

#endif /* PTCOV_PERFDATA_TRACEPOINT_H */
