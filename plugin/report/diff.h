/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_DIFF_H
#define PTCOV_REPORT_DIFF_H

#include "report/view.h"

struct diff_side {
	const char *name;
	const struct view *view;
};

/* Appends the functions, lines and branch directions that only one side ran, and the loss. */
void report_diff(const struct diff_side sides[2], GString *out);

#endif /* PTCOV_REPORT_DIFF_H */
