/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_PROBE_H
#define PTCOV_RECORDER_PROBE_H

/*
 * Finds out what can be recorded by having perf record "true" with the real events and options.
 * Nothing else can tell: a container may deny the system call, perf may have capabilities that we
 * lack, and distributions give perf_event_paranoid meanings of their own.
 */

#include "recorder/request.h"

#include <stdint.h>

struct probe {
	char *mmap_pages;    /* the value for perf's option; free it with g_free() */
	uint64_t trace_size; /* in bytes, for each CPU or thread; 0 if the request gave the sizes */
	char *advice;	     /* what to do if that is small enough to lose trace, or NULL */
};

/* Fails, with the remedy, unless a working perf is in PATH. Free the version with g_free(). */
char *probe_perf_version(GError **error);

/* Finds the largest buffers that are worth having and that perf gets, or explains its failure. */
bool probe_run(struct probe *probe, const struct record_request *request, GError **error);

void probe_clear(struct probe *probe);

#endif /* PTCOV_RECORDER_PROBE_H */
