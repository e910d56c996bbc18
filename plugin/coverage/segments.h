/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_SEGMENTS_H
#define PTCOV_COVERAGE_SEGMENTS_H

#include "coverage/coverage.h"

/* From this position up to that of the next segment, @region is the innermost. */
struct segment {
	uint32_t line, column;
	const struct coverage_region *region; /* NULL outside all regions */
};

/* Flattens the settled @regions, which it borrows, into a new array of struct segment. */
GArray *segments_of(const GArray *regions);

/* The index of the segment that holds a position. The first segment starts before all text. */
size_t segment_index_at(const GArray *segments, uint32_t line, uint32_t column);

static inline const struct segment *segment_at(const GArray *segments, size_t index)
{
	return &g_array_index(segments, struct segment, index);
}

#endif /* PTCOV_COVERAGE_SEGMENTS_H */
