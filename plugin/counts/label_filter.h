/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_LABEL_FILTER_H
#define PTCOV_COUNTS_LABEL_FILTER_H

#include "counts/counts.h"

/*
 * Leaves only the counts of @names, which has at least one and ends with NULL. A name that is no
 * label stands for the labels that --split-by made of it, which are NAME/PART. Fails if a name
 * stands for nothing.
 */
bool counts_keep_labels(struct ptcov_counts *counts, char *const *names, GError **error);

#endif /* PTCOV_COUNTS_LABEL_FILTER_H */
