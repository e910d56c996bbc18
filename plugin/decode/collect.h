/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_COLLECT_H
#define PTCOV_DECODE_COLLECT_H

#include "decode/workers.h"

/*
 * Adds the results of each struct worker in @workers to @counts, with an image for every file that
 * was entered and, at zero, for every other struct mapped_file in @mapped, which may be NULL.
 * Returns whether any instruction was counted.
 */
bool collect_counts(struct ptcov_counts *counts, struct traced_system *system,
		    const GPtrArray *workers, const GPtrArray *mapped);

void collect_stats(struct decode_stats *stats, const GPtrArray *workers);

#endif /* PTCOV_DECODE_COLLECT_H */
