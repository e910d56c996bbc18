// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/summary.h"

#include "base/array.h"
#include "base/util.h"

static const uint32_t shares[SUMMARY_CUTOFFS] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

static void add_record(struct profile_summary *summary, const struct profile_record *record,
		       GArray *nonzero)
{
	summary->functions++;
	summary->counters += record->counter_count;
	summary->max_entry_count = MAX(summary->max_entry_count, record->counters[0]);
	for (size_t i = 0; i < record->counter_count; i++) {
		uint64_t count = record->counters[i];

		if (!count)
			continue;
		g_array_append_val(nonzero, count);
		summary->total = saturating_add(summary->total, count);
		summary->max_count = MAX(summary->max_count, count);
		if (i)
			summary->max_internal_count = MAX(summary->max_internal_count, count);
	}
}

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

static void find_cutoffs(struct profile_summary *summary, GArray *nonzero)
{
	const uint64_t *counts = (const uint64_t *)nonzero->data;
	uint64_t sum = 0, last = 0;
	size_t taken = 0;

	g_array_sort(nonzero, compare_descending);
	for (size_t i = 0; i < SUMMARY_CUTOFFS; i++) {
		uint64_t wanted = summary->total / SUMMARY_SCALE * shares[i] +
				  summary->total % SUMMARY_SCALE * shares[i] / SUMMARY_SCALE;

		/* Equal counts are on the same side of a cutoff. */
		while (taken < nonzero->len && (sum < wanted || counts[taken] == last)) {
			last = counts[taken++];
			sum = saturating_add(sum, last);
		}
		summary->cutoffs[i] = (struct summary_cutoff){ shares[i], last, taken };
	}
}

void profile_summarise(const struct profile *profile, bool contextual,
		       struct profile_summary *summary)
{
	g_autoptr(GArray) nonzero = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	*summary = (struct profile_summary){ 0 };
	FOR_EACH_POINTER(const struct profile_record, record, profile->records)
		if (profile_record_is_contextual(profile, record) == contextual &&
		    !profile_record_is_marker(record))
			add_record(summary, record, nonzero);
	find_cutoffs(summary, nonzero);
}
