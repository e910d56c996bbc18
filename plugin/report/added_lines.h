/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_ADDED_LINES_H
#define PTCOV_REPORT_ADDED_LINES_H

#include "report/patch.h"
#include "source/source.h"

/* Narrows a coverage to the lines that a patch adds. */
struct added_lines;

/*
 * Finds the files of @patch, which it borrows, in @coverage. Notes in the completeness of @coverage
 * where the patch does not fit. @is_traced is false if all counts were imported.
 */
struct added_lines *added_lines_new(const struct patch *patch, struct ptcov_coverage *coverage,
				    const struct source_map *map, bool is_traced,
				    const struct warning_sink *warnings);
void added_lines_free(struct added_lines *added);

/* Whether the patch changes any file that has code, or a header in scope. */
bool added_lines_match_a_file(const struct added_lines *added);

/* Keeps only the added lines, their branches, and the functions and regions around them. */
void added_lines_keep(const struct added_lines *added, struct ptcov_coverage *coverage);

#endif /* PTCOV_REPORT_ADDED_LINES_H */
