/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_TABLE_H
#define PTCOV_REPORT_TABLE_H

#include "report/view.h"

enum report_style {
	REPORT_PLAIN,
	REPORT_COLOUR,
	REPORT_MARKDOWN,
};

/* Appends a row for each file, the total, and the trace loss behind them. */
void report_table(const struct view *view, enum report_style style, GString *out);

#endif /* PTCOV_REPORT_TABLE_H */
