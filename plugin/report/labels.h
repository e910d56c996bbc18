/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_LABELS_H
#define PTCOV_REPORT_LABELS_H

#include "report/view.h"

/*
 * Questions about which labels ran what. Each returns a new array of labels in byte order,
 * borrowed from the counts. Those that can fail do so if the counts have no labels.
 */

GPtrArray *labels_of_counts(const struct ptcov_counts *counts, GError **error);

/* Narrows @options to what a question about @place, which they then borrow, needs mapped. */
void labels_covering_prepare(const char *place, struct source_options *options);

/*
 * Those that surely ran @place, which is FILE:LINE or a function's name. Warns of those that may
 * have. Fails if there is no code there.
 */
GPtrArray *labels_covering(const struct view *view, const char *place, GError **error);

/*
 * A few of @labels that between them ran every line, function and branch
 * direction that any of them ran. None can be left out, but a smaller set may exist.
 */
GPtrArray *labels_minimal(const struct view *view, const GPtrArray *labels);

/* Appends a printable line for each label. */
void labels_list(const GPtrArray *labels, GString *out);

#endif /* PTCOV_REPORT_LABELS_H */
