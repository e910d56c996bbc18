/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_VIEW_H
#define PTCOV_REPORT_VIEW_H

#include "report/added_lines.h"

/*
 * The reports: answers for people. Counts go in, and a view maps them to source once. The other
 * files here each turn a view into one answer, such as a table, a diff or a list of labels. They
 * append text to a string, and the commands print it.
 */
struct view {
	const struct ptcov_counts *counts;
	const struct warning_sink *warnings;
	struct ptcov_coverage *total; /* of all labels; a patch may leave it empty */

	struct source_options options; /* the caller's, narrowed to the files of the patch */
	GHashTable *patched_names;     /* the base names of those files, or NULL */
	struct source_map *map;
	struct added_lines *added; /* NULL without a patch */
};

/* Borrows its arguments. @patch may be NULL. */
struct view *view_new(const struct ptcov_counts *counts, struct image_store *store,
		      const struct source_options *options, const struct patch *patch,
		      GError **error);
void view_free(struct view *view);
DEFINE_AUTO(view, view_free)

/* A new coverage: the share of @label. */
struct ptcov_coverage *view_of_label(const struct view *view, const char *label);

/* Fails, with the cause, if there is nothing to report. */
bool view_check_not_empty(const struct view *view, GError **error);

/* Warns of what the figures lack, for outputs that have no room to say it. */
void view_warn(const struct view *view);

#endif /* PTCOV_REPORT_VIEW_H */
