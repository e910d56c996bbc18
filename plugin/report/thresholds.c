// SPDX-License-Identifier: GPL-2.0-only
#include "report/thresholds.h"

#include <inttypes.h>

bool thresholds_are_set(const struct thresholds *thresholds)
{
	for (size_t kind = 0; kind < ITEM_KINDS; kind++)
		if (thresholds->percent[kind] >= 0)
			return true;
	return false;
}

static void check_ratio(const struct thresholds *thresholds, const char *name, enum item_kind kind,
			struct ratio ratio, GPtrArray *failures)
{
	g_autofree char *percent = NULL;
	GString *message;

	if (thresholds->ignore_unknown)
		ratio = ratio_without_unknown(ratio);
	if (!ratio.total || ratio_percent(ratio) >= thresholds->percent[kind])
		return;
	percent = ratio_percent_text(ratio);
	message = g_string_new(NULL);
	g_string_printf(message, "%s: %s of %s ran (%" PRIu64 " of %" PRIu64, name, percent,
			item_kind_name(kind), ratio.covered, ratio.total);
	if (ratio.unknown)
		g_string_append_printf(message, ", with %" PRIu64 " unknown", ratio.unknown);
	g_string_append_printf(message, "), which is under %.10g%%", thresholds->percent[kind]);
	g_ptr_array_add(failures, g_string_free(message, FALSE));
}

static void check_kind(const struct thresholds *thresholds, const struct ptcov_coverage *coverage,
		       enum item_kind kind, GPtrArray *failures)
{
	struct ratio total = summary_of_coverage(coverage).of[kind];
	bool is_empty = total.total == (thresholds->ignore_unknown ? total.unknown : 0);

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		if (thresholds->per_file)
			check_ratio(thresholds, file->path, kind, summary_of_file(file).of[kind],
				    failures);
	check_ratio(thresholds, "total", kind, total, failures);
	if (is_empty && !thresholds->empty_passes)
		g_ptr_array_add(
			failures,
			g_strdup_printf("total: there are no %s, and 0 of 0 meets no threshold",
					item_kind_name(kind)));
}

GPtrArray *thresholds_check(const struct thresholds *thresholds,
			    const struct ptcov_coverage *coverage)
{
	GPtrArray *failures = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) shortfalls =
		completeness_messages(&coverage->completeness, COMPLETENESS_GATE);

	for (size_t kind = 0; kind < ITEM_KINDS; kind++)
		if (thresholds->percent[kind] >= 0)
			check_kind(thresholds, coverage, kind, failures);
	/* A gap only lowers the figures, so it does not keep a threshold from being met. */
	if (failures->len && coverage->completeness.has_gaps)
		g_ptr_array_add(
			failures,
			g_strdup("trace was lost or is missing, so code may have run unseen; "
				 "record the whole run before adding tests"));
	FOR_EACH_POINTER(const char, shortfall, shortfalls)
		if (thresholds_are_set(thresholds))
			g_ptr_array_add(failures,
					g_strdup_printf("no threshold can be met: %s", shortfall));
	return failures;
}
