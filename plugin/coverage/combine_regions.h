/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_COMBINE_REGIONS_H
#define PTCOV_COVERAGE_COMBINE_REGIONS_H

#include "coverage/coverage.h"

/*
 * Adds the settled regions of an import to those of @file. Where both have a function, the regions
 * of @file stay and take the counts of their counterparts. Settle @file afterward.
 */
void regions_add_imported(struct coverage_file *file, const GArray *imported);

/*
 * Drops the regions of each function in the settled @file whose lines ran more often than they
 * allow. That happens when counts without regions, such as a tracefile's, have been added.
 */
void regions_drop_contradicted(struct coverage_file *file);

#endif /* PTCOV_COVERAGE_COMBINE_REGIONS_H */
