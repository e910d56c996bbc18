/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_HTML_H
#define PTCOV_REPORT_HTML_H

#include "counts/counts.h"

/*
 * Writes index.html and a page for each source file into @folder. Each page stands alone, and says
 * what the @counts behind @coverage lack. Fails, and writes nothing, if no source file is found.
 */
bool report_html(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		 const char *folder, GError **error);

#endif /* PTCOV_REPORT_HTML_H */
