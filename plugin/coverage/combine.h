/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_COMBINE_H
#define PTCOV_COVERAGE_COMBINE_H

#include "coverage/coverage.h"

/*
 * coverage_merge() for counts from another tool, which may start a function on another line, end a
 * region elsewhere, or know a branch only by its line. Nothing is counted twice. Both must be
 * settled, as the result is.
 */
void coverage_add_imported(struct ptcov_coverage *coverage, const struct ptcov_coverage *imported);

#endif /* PTCOV_COVERAGE_COMBINE_H */
