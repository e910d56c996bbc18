// SPDX-License-Identifier: GPL-2.0-only
/*
 * Regions nest and may overlap. As in llvm-cov, they are first flattened into segments, each of
 * which holds from its position to the next one. A line's count then follows from the segments on
 * and before it. The corner cases are settled as llvm-cov settles them.
 */
#include "llvm/mapping/segments.h"

#include "base/util.h"
#include "coverage/coverage.h"

struct segment {
	uint32_t line;
	bool is_counted; /* otherwise no code is here */
	bool is_start;	 /* of a region, not the return to one */
	bool is_gap;
	uint64_t count;
};

struct flattener {
	GArray *segments;
	GSequence *by_end; /* the open regions */
	GPtrArray *by_age; /* the same and, below the top, some that have ended */
};

/* Outer regions come first. */
static int compare_regions(const void *left, const void *right)
{
	const struct counted_region *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return COMPARE(b->end, a->end) ?: COMPARE(a->kind, b->kind);
}

/* Of regions with one span, those of the first kind add up and the others have no say. */
static void combine_equal_spans(GArray *array)
{
	struct counted_region *regions = (struct counted_region *)array->data, *last = NULL;
	size_t kept = 0;

	g_array_sort(array, compare_regions);
	for (size_t i = 0; i < array->len; i++) {
		if (!last || last->start != regions[i].start || last->end != regions[i].end)
			*(last = &regions[kept++]) = regions[i];
		else if (last->kind == regions[i].kind)
			last->count = saturating_add(last->count, regions[i].count);
	}
	g_array_set_size(array, kept);
}

/* @region is NULL where no region holds. */
static void add_segment(struct flattener *flattener, uint64_t position,
			const struct counted_region *region, bool is_start)
{
	GArray *segments = flattener->segments;
	struct segment segment = { .line = POSITION_LINE(position), .is_start = is_start };

	if (region && region->kind != REGION_SKIPPED) {
		segment.is_counted = true;
		segment.is_gap = region->kind == REGION_GAP;
		segment.count = region->count;
	}
	if (region && !is_start && segments->len) {
		const struct segment *last =
			&g_array_index(segments, struct segment, segments->len - 1);

		if (!last->is_start && last->is_counted == segment.is_counted &&
		    last->count == segment.count)
			return;
	}
	g_array_append_val(segments, segment);
}

static const struct counted_region *newest_open(struct flattener *flattener, uint64_t position)
{
	GPtrArray *open = flattener->by_age;

	for (; open->len; g_ptr_array_set_size(open, open->len - 1)) {
		const struct counted_region *region = open->pdata[open->len - 1];

		if (region->end > position)
			return region;
	}
	return NULL;
}

/* Closes the regions that end first, unless that is after @position. Returns the newest of them. */
static const struct counted_region *close_first(struct flattener *flattener, uint64_t position)
{
	const struct counted_region *closed = NULL;

	while (!g_sequence_is_empty(flattener->by_end)) {
		GSequenceIter *first = g_sequence_get_begin_iter(flattener->by_end);
		const struct counted_region *region = g_sequence_get(first);

		if (region->end > (closed ? closed->end : position))
			break;
		closed = region;
		g_sequence_remove(first);
	}
	return closed;
}

static void close_until(struct flattener *flattener, uint64_t position)
{
	const struct counted_region *closed = close_first(flattener, position), *next;

	for (; closed && closed->end != position; closed = next) {
		next = close_first(flattener, position);
		add_segment(flattener, closed->end, next ?: newest_open(flattener, position),
			    false);
	}
}

/* The regions are in one array, so an address tells which was opened later. */
static int compare_ends(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct counted_region *a = left, *b = right;

	return COMPARE(a->end, b->end) ?: COMPARE(a, b);
}

/* An empty region is never open: it takes the count of the one around it. */
static void add_empty_region(struct flattener *flattener, const struct counted_region *region,
			     bool is_last)
{
	const struct counted_region *around = newest_open(flattener, region->start);
	bool is_start = region->kind != REGION_GAP;

	if (!is_last && region->kind != REGION_SKIPPED) {
		add_segment(flattener, region->start, around ?: region, is_start);
		return;
	}
	add_segment(flattener, region->start, NULL, is_start);
	if (around)
		add_segment(flattener, region->start, around, false);
}

static GArray *find_segments(GArray *regions)
{
	g_autoptr(GSequence) by_end = g_sequence_new(NULL);
	g_autoptr(GPtrArray) by_age = g_ptr_array_new();
	struct flattener flattener = { g_array_new(FALSE, FALSE, sizeof(struct segment)), by_end,
				       by_age };

	combine_equal_spans(regions);
	for (size_t i = 0; i < regions->len; i++) {
		struct counted_region *region = &g_array_index(regions, struct counted_region, i);
		bool is_last = i + 1 == regions->len;

		close_until(&flattener, region->start);
		if (region->start == region->end) {
			add_empty_region(&flattener, region, is_last);
			continue;
		}
		if (is_last || region[1].start != region->start)
			add_segment(&flattener, region->start, region, region->kind != REGION_GAP);
		g_sequence_insert_sorted(by_end, region, compare_ends, NULL);
		g_ptr_array_add(by_age, region);
	}
	close_until(&flattener, UINT64_MAX);
	return flattener.segments;
}

/* @before is the last segment of earlier lines, or NULL. Returns whether the line has code. */
static bool count_line(const struct segment *before, const struct segment *segments,
		       size_t segment_count, unsigned int version, uint64_t *count)
{
	bool starts_skipped = segment_count && segments[0].is_start && !segments[0].is_counted;
	bool has_start = false, has_code = before && before->is_counted;

	*count = before ? before->count : 0;
	for (size_t i = 0; i < segment_count; i++) {
		if (!segments[i].is_start || !segments[i].is_counted)
			continue;
		has_start = true;
		if (!segments[i].is_gap) {
			has_code = true;
			*count = MAX(*count, segments[i].count);
		}
	}
	/* Before LLVM 18, a line that starts as skipped has no count whatever follows on it. */
	return (has_code && !starts_skipped) || (has_start && version >= MAPPING_MCDC);
}

bool flatten_regions(GArray *regions, unsigned int mapping_version, GArray *lines, size_t *budget)
{
	g_autoptr(GArray) array = find_segments(regions);
	const struct segment *segments = (const struct segment *)array->data, *before = NULL;
	struct coverage_line line = { 0 };

	for (size_t first = 0, end = 0; first < array->len; first = end) {
		line.line = before && before->is_counted ? line.line + 1 : segments[first].line;
		while (end < array->len && segments[end].line <= line.line)
			end++;
		if (count_line(before, segments + first, end - first, mapping_version, &line.count))
			g_array_append_val(lines, line);
		before = &segments[end - 1];
		if (!*budget)
			return false;
		--*budget;
	}
	return true;
}
