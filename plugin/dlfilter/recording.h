/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DLFILTER_RECORDING_H
#define PTCOV_DLFILTER_RECORDING_H

#include "counts/counts.h"
#include "image/store.h"

/* A path for the recording that perf has open, or NULL if it reads a pipe. Use g_free(). */
char *recording_find(void);

/*
 * What samples do not tell: the size of the trace, its overflows and truncations, what was watched,
 * and each mapped image, at zero. The counts are empty if @path is NULL or we cannot read it.
 */
struct ptcov_counts *recording_survey(const char *path, struct image_store *store);

#endif /* PTCOV_DLFILTER_RECORDING_H */
