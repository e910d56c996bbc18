/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_VIEW_H
#define PTCOV_REPORT_VIEW_H

#include "report/patch.h"
#include "source/source.h"

/* What a report is about: counts mapped to source, and perhaps only the lines that a patch adds. */
struct view {
	const struct ptcov_counts *counts;
	const struct warning_sink *warnings;
	struct ptcov_coverage *total; /* of all labels; a patch may leave it empty */

	struct source_map *map;
	GHashTable *patched; /* a source path to its struct patch_file; NULL without a patch */
	GPtrArray *caveats;  /* messages on code that the figures lack */
	size_t warned;	     /* how many of them source mapping has given as warnings */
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

/* Appends printable lines on what the figures lack: the caveats and the trace loss. */
void view_describe(const struct view *view, GString *out);

/* For outputs with no room for them: gives the caveats as warnings. */
void view_warn(const struct view *view);

/* Fails if @output, which may be NULL, is one of the source files. */
bool view_spares_sources(const struct view *view, const char *output, GError **error);

#endif /* PTCOV_REPORT_VIEW_H */
