/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_UNMEASURED_H
#define PTCOV_REPORT_UNMEASURED_H

#include "coverage/coverage.h"
#include "report/patch.h"

/*
 * Finds the code in a source text for which a coverage has no line: the statements of macros, of
 * #if arms that were not compiled, and of functions that are in no binary. A whole report leaves
 * them out, but a patch that adds them must not pass a gate for that reason.
 *
 * Appends to @to, which is empty, the lines, functions and conditions of such code that @patch
 * adds, all as unknown. @text is that of @file, which is settled and may be empty. With
 * @doubts_line_table, a statement also counts if its function has only the line table's lines and
 * that lacks it. Exclusion markers apply.
 */
void unmeasured_add(struct coverage_file *to, const struct coverage_file *file, GBytes *text,
		    const struct patch_file *patch, bool doubts_line_table);

#endif /* PTCOV_REPORT_UNMEASURED_H */
