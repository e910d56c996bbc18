// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/combine_regions.h"

#include "base/array.h"
#include "coverage/segments.h"

static int compare_starts(const struct source_span *a, const struct source_span *b)
{
	return COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

static const struct coverage_region *region_at_start(const GArray *segments,
						     const struct source_span *span)
{
	return segment_at(segments, segment_index_at(segments, span->line, span->column))->region;
}

/*
 * Two tools agree on where a region starts more often than on where it ends. Of the regions from
 * @first to @end that start where @wanted does, this is the innermost that holds it, or else the
 * outermost.
 */
static const struct coverage_region *find_counterpart(const struct coverage_region *first,
						      const struct coverage_region *end,
						      const struct coverage_region *wanted)
{
	const struct coverage_region *found = NULL;

	for (; first < end && !compare_starts(&first->span, &wanted->span); first++)
		if (first->is_gap == wanted->is_gap &&
		    (!found || span_ends_within(&wanted->span, &first->span)))
			found = first;
	return found;
}

void regions_add_imported(struct coverage_file *file, const GArray *imported)
{
	g_autoptr(GArray) theirs = segments_of(imported), ours = segments_of(file->regions);
	g_autoptr(GArray) added = g_array_new(FALSE, FALSE, sizeof(struct coverage_region));
	const struct coverage_region *regions = (void *)imported->data;
	size_t next = 0;

	if (!imported->len)
		return;
	FOR_EACH(struct coverage_region, region, file->regions) {
		const struct coverage_region *around = region_at_start(theirs, &region->span),
					     *match;

		while (next < imported->len &&
		       compare_starts(&regions[next].span, &region->span) < 0)
			next++;
		match = find_counterpart(regions + next, regions + imported->len, region);
		if (!match && region->is_gap)
			match = around;
		if (match)
			region->count = saturating_add(region->count, match->count);
		else if (around && around->count)
			region->at_least = true;
	}
	FOR_EACH(const struct coverage_region, region, imported)
		if (!region_at_start(ours, &region->span))
			g_array_append_vals(added, region, 1);
	g_array_append_vals(file->regions, added->data, added->len);
}

static uint64_t highest_count_on(const GArray *segments, uint32_t line)
{
	uint64_t highest = 0;

	for (size_t i = segment_index_at(segments, line, 0);
	     i < segments->len && segment_at(segments, i)->line <= line; i++)
		if (segment_at(segments, i)->region)
			highest = MAX(highest, segment_at(segments, i)->region->count);
	return highest;
}

static bool is_contradicted(const struct coverage_file *file, const GArray *segments,
			    const struct source_span *span)
{
	const struct coverage_line *lines = (void *)file->lines->data;

	for (size_t i = first_line_from(file, span->line);
	     i < file->lines->len && lines[i].line <= span->end_line; i++)
		if (lines[i].count > highest_count_on(segments, lines[i].line))
			return true;
	return false;
}

/* Marks the functions that overlap @span. Spans come in order, and *@next starts at 0. */
static void mark_functions(GArray *array, size_t *next, const struct source_span *span)
{
	struct coverage_function *functions = (void *)array->data;

	for (; *next < array->len && functions[*next].line <= span->end_line; ++*next)
		functions[*next].from_line_table |= functions[*next].end_line >= span->line;
}

void regions_drop_contradicted(struct coverage_file *file)
{
	g_autoptr(GArray) all = file->regions, segments = segments_of(all);
	const struct source_span *outermost = NULL;
	size_t next_function = 0;
	bool is_dropped = false;

	file->regions = g_array_new(FALSE, FALSE, sizeof(struct coverage_region));
	FOR_EACH(const struct coverage_region, region, all) {
		if (!outermost || !span_ends_within(&region->span, outermost)) {
			outermost = &region->span;
			is_dropped = is_contradicted(file, segments, outermost);
			if (is_dropped)
				mark_functions(file->functions, &next_function, outermost);
		}
		if (!is_dropped)
			g_array_append_vals(file->regions, region, 1);
	}
}
