// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/points.h"

#include "base/util.h"

#include <inttypes.h>
#include <string.h>

static void add_point(GArray *points, struct point point)
{
	g_array_append_val(points, point);
}

GArray *points_of_file(const struct coverage_file *file)
{
	GArray *points = g_array_new(FALSE, FALSE, sizeof(struct point));

	if (!file)
		return points;
	FOR_EACH(const struct coverage_line, line, file->lines)
		add_point(points, (struct point){ POINT_LINE, line->line, .count = line->count });
	FOR_EACH(const struct coverage_function, function, file->functions)
		add_point(points, (struct point){ POINT_FUNCTION, function->line, function->count,
						  .function = function });
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		add_point(points, (struct point){ POINT_BRANCH, branch->line, branch->true_count,
						  .branch = branch, .direction = true });
		add_point(points, (struct point){ POINT_BRANCH, branch->line, branch->false_count,
						  .branch = branch });
	}
	return points;
}

static int point_compare(const struct point *a, const struct point *b)
{
	int order = COMPARE(a->kind, b->kind) ?: COMPARE(a->line, b->line);

	if (order || a->kind == POINT_LINE)
		return order;
	if (a->kind == POINT_FUNCTION)
		return strcmp(a->function->name, b->function->name);
	order = COMPARE(a->branch->column, b->branch->column)
			?: COMPARE(a->branch->ordinal, b->branch->ordinal);
	return order ?: COMPARE(b->direction, a->direction);
}

const struct point *points_seek(const GArray *points, size_t *next, const struct point *wanted)
{
	for (; *next < points->len; ++*next) {
		const struct point *point = &g_array_index(points, struct point, *next);
		int order = point_compare(point, wanted);

		if (order >= 0)
			return order ? NULL : point;
	}
	return NULL;
}

void summary_add_file(struct summary *summary, const struct coverage_file *file)
{
	FOR_EACH(const struct coverage_line, line, file->lines)
		ratio_add(&summary->of[POINT_LINE], line->count);
	FOR_EACH(const struct coverage_function, function, file->functions)
		ratio_add(&summary->of[POINT_FUNCTION], function->count);
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		ratio_add(&summary->of[POINT_BRANCH], branch->true_count);
		ratio_add(&summary->of[POINT_BRANCH], branch->false_count);
	}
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

	for (size_t i = 0; i < coverage->files->len; i++)
		summary_add_file(&summary, coverage->files->pdata[i]);
	return summary;
}

bool file_ran(const struct coverage_file *file)
{
	struct summary summary = { 0 };

	if (file)
		summary_add_file(&summary, file);
	return summary.of[POINT_LINE].covered || summary.of[POINT_FUNCTION].covered ||
	       summary.of[POINT_BRANCH].covered;
}

const char *point_kind_name(enum point_kind kind)
{
	static const char *const names[POINT_KINDS] = { "lines", "functions", "branches" };

	return names[kind];
}

double ratio_percent(struct ratio ratio)
{
	return 100.0 * (double)ratio.covered / (double)ratio.total;
}

char *ratio_percent_text(struct ratio ratio)
{
	uint64_t tenths = 1000 * ratio.covered / ratio.total;

	return g_strdup_printf("%" PRIu64 ".%" PRIu64 "%%", tenths / 10, tenths % 10);
}
