/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_EXCLUSION_MARKERS_H
#define PTCOV_SOURCE_EXCLUSION_MARKERS_H

#include "base/error.h"
#include "dwarf/source_files.h"

/* What the exclusion markers of lcov and gcovr leave out of a line. */
enum line_mark {
	MARK_NO_BRANCHES = 1 << 0,
	MARK_NO_LINE = 1 << 1,
};

/*
 * Reads @file and sets its marks. Warns of markers that do not pair up. Returns false, silently, if
 * it cannot be read.
 */
bool marks_read(struct source_file *file, const struct warning_sink *warnings);

static inline unsigned int marks_at(const struct position *position)
{
	const GByteArray *marks = position->file->marks;

	return marks && position->line < marks->len ? marks->data[position->line] : 0;
}

#endif /* PTCOV_SOURCE_EXCLUSION_MARKERS_H */
