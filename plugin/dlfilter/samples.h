/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This folder is the plugin for `perf script --dlfilter`. perf decodes the trace and passes in one
 * sample for each taken branch. The plugin counts the straight-line code between two samples, and
 * at the end writes the same files as ptcov-perf.
 */
#ifndef PTCOV_DLFILTER_SAMPLES_H
#define PTCOV_DLFILTER_SAMPLES_H

#include "counts/counts.h"
#include "image/store.h"

/* Exports the entry points that this declares. */
#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>
extern struct perf_dlfilter_fns perf_dlfilter_fns; /* perf fills it in */
#pragma GCC visibility pop

/* Turns perf's branch samples into counts. */
struct samples;

/* Borrows @store and @vmlinux, the path that perf was given for the kernel, or NULL. */
struct samples *samples_new(struct image_store *store, const char *vmlinux);
void samples_free(struct samples *samples);

/* @perf is the context that came with @sample. */
void samples_add(struct samples *samples, const struct perf_dlfilter_sample *sample, void *perf);

/*
 * Adds the samples to @counts, which hold what recording_survey() found. Fails, with the cause, if
 * there is nothing to count.
 */
bool samples_count(struct samples *samples, struct ptcov_counts *counts, const char *label,
		   GError **error);

#endif /* PTCOV_DLFILTER_SAMPLES_H */
