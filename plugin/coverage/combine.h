/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_COMBINE_H
#define PTCOV_COVERAGE_COMBINE_H

#include "coverage/coverage.h"

/*
 * coverage_merge() for counts from another tool, which starts a function on another line and puts
 * a branch in another column. Neither is counted twice. Both must be settled, as the result is.
 */
void coverage_add_imported(struct ptcov_coverage *coverage, const struct ptcov_coverage *imported);

#endif /* PTCOV_COVERAGE_COMBINE_H */
