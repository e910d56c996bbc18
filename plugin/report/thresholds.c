// SPDX-License-Identifier: GPL-2.0-only
#include "report/thresholds.h"

#include "counts/describe.h"

#include <inttypes.h>

bool thresholds_are_set(const struct thresholds *thresholds)
{
	for (size_t kind = 0; kind < ITEM_KINDS; kind++)
		if (thresholds->percent[kind] >= 0)
			return true;
	return false;
}

static void check_ratio(const char *name, enum item_kind kind, struct ratio ratio, double required,
			GPtrArray *failures)
{
	g_autofree char *percent = NULL;

	if (!ratio.total || ratio_percent(ratio) >= required)
		return;
	percent = ratio_percent_text(ratio);
	g_ptr_array_add(failures, g_strdup_printf("%s: %s of %s ran (%" PRIu64 " of %" PRIu64
						  "), which is under %.10g%%",
						  name, percent, item_kind_name(kind),
						  ratio.covered, ratio.total, required));
}

GPtrArray *thresholds_check(const struct thresholds *thresholds, const struct view *view)
{
	GPtrArray *failures = g_ptr_array_new_with_free_func(g_free);
	struct summary total = summary_of_coverage(view->total);

	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		double required = thresholds->percent[kind];

		for (size_t i = 0; thresholds->per_file && i < view->total->files->len; i++) {
			const struct coverage_file *file = view->total->files->pdata[i];

			check_ratio(file->path, kind, summary_of_file(file).of[kind], required,
				    failures);
		}
		check_ratio("total", kind, total.of[kind], required, failures);
		if (required >= 0 && !thresholds->empty_passes && !total.of[kind].total)
			g_ptr_array_add(failures,
					g_strdup_printf("total: there are no %s, and 0 of 0 "
							"meets no threshold",
							item_kind_name(kind)));
	}
	if (failures->len &&
	    (counts_loss_percent(view->counts) > 0 || counts_missing_shards(view->counts)))
		g_ptr_array_add(
			failures,
			g_strdup("trace was lost or is missing, so code may have run unseen; "
				 "cure the loss before adding tests"));
	return failures;
}
