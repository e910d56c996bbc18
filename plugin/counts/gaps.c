// SPDX-License-Identifier: GPL-2.0-only
#include "counts/gaps.h"

#include "base/array.h"

#define UNMEASURED_LOSS_BYTES 16384

static bool is_unmeasured(enum loss_cause cause)
{
	return cause == LOSS_OVERFLOW || cause == LOSS_TRUNCATED || cause == LOSS_SIDEBAND ||
	       cause == LOSS_CUT_FILE || cause == LOSS_PERF_GAP || cause == LOSS_MISSING_PART;
}

uint64_t counts_unmeasured_losses(const struct ptcov_counts *counts)
{
	uint64_t losses = 0;

	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		uint64_t events = is_unmeasured(cause) ? counts->loss.by_cause[cause].events : 0;

		/* Dropped records come in thousands, and the trace that they spoil is measured. */
		losses = saturating_add(losses, cause == LOSS_SIDEBAND ? !!events : events);
	}
	return losses;
}

uint64_t counts_missing_shards(const struct ptcov_counts *counts)
{
	uint64_t missing = 0;

	FOR_EACH_POINTER(const struct shard_set, set, counts->shards)
		missing += set->total - set->present_count;
	return missing;
}

/* The share of the trace that was not decoded, if @unrecorded more bytes were dropped. */
static double lost_percent(const struct ptcov_counts *counts, double unrecorded)
{
	__auto_type by_cause = counts->loss.by_cause;
	double total = (double)counts->trace_bytes - (double)by_cause[LOSS_KERNEL].bytes;
	double lost = unrecorded;

	/* An event that cost no whole byte still lost something: --max-loss 0 must fail. */
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
		if (cause != LOSS_KERNEL)
			lost += MAX((double)by_cause[cause].bytes,
				    by_cause[cause].events && !is_unmeasured(cause));
	return lost > 0 ? 100 * lost / MAX(total + unrecorded, lost) : 0;
}

double counts_measured_loss_percent(const struct ptcov_counts *counts)
{
	return lost_percent(counts, 0);
}

double counts_loss_percent(const struct ptcov_counts *counts)
{
	double unrecorded = (double)counts_unmeasured_losses(counts) * UNMEASURED_LOSS_BYTES;
	double lost = lost_percent(counts, unrecorded), absent = 0;

	/* Merging keeps no size for each recording, so the one that lacks most stands for all. */
	FOR_EACH_POINTER(const struct shard_set, set, counts->shards)
		absent = MAX(absent, (double)(set->total - set->present_count) / set->total);
	return lost + (100 - lost) * absent;
}

bool counts_have_gaps(const struct ptcov_counts *counts)
{
	return (counts->watch & ~WATCH_WITHOUT_GAPS) || counts_loss_percent(counts) > 0;
}

bool counts_label_has_gaps(const struct ptcov_counts *counts, const char *label)
{
	if (label && counts->labels_with_gaps &&
	    !g_tree_lookup_node(counts->labels_with_gaps, label))
		return false;
	return counts_have_gaps(counts);
}
