// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/segments.h"

#include "base/array.h"

static int compare_position(const struct segment *segment, uint32_t line, uint32_t column)
{
	return COMPARE(segment->line, line) ?: COMPARE(segment->column, column);
}

/* A segment that would be empty, or would run backward because regions overlap, is replaced. */
static void add_segment(GArray *segments, struct segment segment)
{
	struct segment *last = &g_array_index(segments, struct segment, segments->len - 1);

	if (compare_position(last, segment.line, segment.column) >= 0)
		last->region = segment.region;
	else
		g_array_append_val(segments, segment);
}

/* Closes the regions of the stack @open that end at or before a position. */
static void close_regions(GArray *segments, GPtrArray *open, uint32_t line, uint32_t column)
{
	while (open->len) {
		const struct coverage_region *inner = open->pdata[open->len - 1];
		struct segment after = { inner->span.end_line, inner->span.end_column, NULL };

		if (compare_position(&after, line, column) > 0)
			return;
		g_ptr_array_set_size(open, open->len - 1);
		after.region = open->len ? open->pdata[open->len - 1] : NULL;
		add_segment(segments, after);
	}
}

GArray *segments_of(const GArray *regions)
{
	GArray *segments = g_array_new(FALSE, TRUE, sizeof(struct segment));
	g_autoptr(GPtrArray) open = g_ptr_array_new();

	g_array_set_size(segments, 1);
	FOR_EACH(struct coverage_region, region, regions) {
		close_regions(segments, open, region->span.line, region->span.column);
		add_segment(segments,
			    (struct segment){ region->span.line, region->span.column, region });
		g_ptr_array_add(open, region);
	}
	close_regions(segments, open, UINT32_MAX, UINT32_MAX);
	return segments;
}

size_t segment_index_at(const GArray *segments, uint32_t line, uint32_t column)
{
	return PARTITION_POINT(i, segments->len,
			       compare_position(segment_at(segments, i), line, column) <= 0) -
	       1;
}
