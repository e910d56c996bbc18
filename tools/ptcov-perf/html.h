/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_HTML_H
#define PTCOV_CLI_HTML_H

#include "counts/counts.h"
#include "source/coverage.h"

/* Has llvm-cov make a browsable report in @folder. Each page states the loss behind @counts. */
bool cli_write_html(const char *folder, const struct ptcov_coverage *coverage,
		    const struct ptcov_counts *counts, GError **error);

#endif /* PTCOV_CLI_HTML_H */
