/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_HOST_H
#define PTCOV_RECORDER_HOST_H

/*
 * Facts about this machine, from /proc and /sys. They explain why perf failed, and go into bug
 * reports; whether recording works is for perf to say. If PTCOV_HOST_ROOT is set, proc and sys are
 * looked for there.
 */

#include "base/error.h"

#include <stdint.h>

#define HOST_PT_DEVICE "sys/bus/event_source/devices/intel_pt/"

/* The first group of @pattern in a file such as "proc/cpuinfo", or NULL. Free it with g_free(). */
char *host_find(const char *file, const char *pattern);

/* The number that follows @label at the start of a line, or else @fallback. */
int64_t host_number(const char *file, const char *label, int64_t fallback);

/* Fails, with the cause and the remedy, if the kernel offers no intel_pt event. */
bool host_check_pt(GError **error);

unsigned int host_count_cpus(void);

/* The threads that the processes of a list such as "12,34" have now; at least 1. */
uint64_t host_count_threads(const char *pids);

#endif /* PTCOV_RECORDER_HOST_H */
