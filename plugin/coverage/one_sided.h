/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_ONE_SIDED_H
#define PTCOV_COVERAGE_ONE_SIDED_H

#include "coverage/coverage.h"

/*
 * Tools differ on which lines are code: llvm-cov counts "} else {", and a trace counts a function's
 * heading. If only the other tool ran the code there, such a line was not watched, and is no miss.
 * Returns those lines as a new coverage, given the totals of both tools.
 */
struct ptcov_coverage *one_sided_find(const struct ptcov_coverage *traced,
				      const struct ptcov_coverage *imported);

/* Removes the lines of @one_sided, and their branches, from @coverage. */
void one_sided_drop(struct ptcov_coverage *coverage, const struct ptcov_coverage *one_sided);

#endif /* PTCOV_COVERAGE_ONE_SIDED_H */
