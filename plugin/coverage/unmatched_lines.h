/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_UNMATCHED_LINES_H
#define PTCOV_COVERAGE_UNMATCHED_LINES_H

#include "coverage/coverage.h"

/*
 * Tools differ on which lines are code: we count "} else {" as clang does, and gcov counts a
 * function's heading. If only the other tool's run went there, such a line is no miss.
 * Returns those lines as a new coverage, given the totals of both tools.
 */
struct ptcov_coverage *unmatched_lines_find(const struct ptcov_coverage *traced,
					    const struct ptcov_coverage *imported);

/* Removes the lines of @unmatched_lines, and their branches, from @coverage. */
void unmatched_lines_drop(struct ptcov_coverage *coverage,
			  const struct ptcov_coverage *unmatched_lines);

#endif /* PTCOV_COVERAGE_UNMATCHED_LINES_H */
