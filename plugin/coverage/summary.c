// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/summary.h"

#include <inttypes.h>

#define FAIR_PERCENT 75
#define GOOD_PERCENT 90

void summary_add_file(struct summary *summary, const struct coverage_file *file)
{
	FOR_EACH(const struct coverage_line, line, file->lines)
		ratio_add(&summary->of[ITEM_LINE], line->count, line->at_least);
	FOR_EACH(const struct coverage_function, function, file->functions) {
		ratio_add(&summary->of[ITEM_FUNCTION], function->count, function->at_least);
		summary->from_line_table += function->from_line_table;
	}
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		ratio_add(&summary->of[ITEM_BRANCH], branch->true_count, branch->true_at_least);
		ratio_add(&summary->of[ITEM_BRANCH], branch->false_count, branch->false_at_least);
	}
	summary->unlinked += file->unlinked->len;
}

struct summary summary_of_file(const struct coverage_file *file)
{
	struct summary summary = { 0 };

	summary_add_file(&summary, file);
	return summary;
}

struct summary summary_of_coverage(const struct ptcov_coverage *coverage)
{
	struct summary summary = { 0 };

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		summary_add_file(&summary, file);
	return summary;
}

bool file_ran(const struct coverage_file *file)
{
	struct summary summary = { 0 };

	if (file)
		summary_add_file(&summary, file);
	return summary.of[ITEM_LINE].covered || summary.of[ITEM_FUNCTION].covered ||
	       summary.of[ITEM_BRANCH].covered;
}

double ratio_percent(struct ratio ratio)
{
	return 100.0 * (double)ratio.covered / (double)ratio.total;
}

enum grade ratio_grade(struct ratio ratio)
{
	if (!ratio.total)
		return GRADE_NONE;
	if (ratio_percent(ratio) >= GOOD_PERCENT)
		return GRADE_GOOD;
	return ratio_percent(ratio) >= FAIR_PERCENT ? GRADE_FAIR : GRADE_POOR;
}

char *ratio_percent_text(struct ratio ratio)
{
	uint64_t tenths;

	if (!ratio.total)
		return g_strdup("-");
	tenths = 1000 * ratio.covered / ratio.total;
	return g_strdup_printf("%" PRIu64 ".%" PRIu64 "%%", tenths / 10, tenths % 10);
}
