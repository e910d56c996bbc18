/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_GAPS_H
#define PTCOV_COUNTS_GAPS_H

#include "counts/counts.h"

#define WATCH_WITHOUT_GAPS (WATCH_EMULATED | WATCH_FILTERED)

/*
 * Whether part of the run may be missing from @counts: through loss, a pause, a snapshot,
 * attaching, a selection or a missing shard. If so, a count of 0 only means "not observed", and
 * flow need not be conserved. Nothing else decides this.
 *
 * An address filter makes no gap, because what it lets through is exact. See counts_image.watched.
 */
bool counts_have_gaps(const struct ptcov_counts *counts);

/* The same for only the runs that have @label or, if that is NULL, for all. */
bool counts_label_has_gaps(const struct ptcov_counts *counts, const char *label);

/*
 * The share of the trace that is not in the counts, from 0 to 100, without kernel code. A loss of
 * unknown size is charged as one default PSB period, 16 KiB, and a missing shard as the average of
 * those that are present.
 */
double counts_loss_percent(const struct ptcov_counts *counts);

/* The same for only what was measured: the bytes that were recorded and not decoded. */
double counts_measured_loss_percent(const struct ptcov_counts *counts);

/* How often trace was dropped before it was recorded, so that its size is unknown. */
uint64_t counts_unmeasured_losses(const struct ptcov_counts *counts);

/* How many shards of the merged recordings are not in @counts. */
uint64_t counts_missing_shards(const struct ptcov_counts *counts);

#endif /* PTCOV_COUNTS_GAPS_H */
