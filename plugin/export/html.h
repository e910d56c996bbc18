/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EXPORT_HTML_H
#define PTCOV_EXPORT_HTML_H

#include "counts/counts.h"
#include "coverage/coverage.h"

/*
 * Has llvm-cov make a browsable report in @folder. Each page states the loss behind @counts.
 * @scratch is an empty folder, which the caller removes.
 */
bool export_html(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		 const char *scratch, const char *folder, GError **error);

#endif /* PTCOV_EXPORT_HTML_H */
