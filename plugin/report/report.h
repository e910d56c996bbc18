/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_REPORT_H
#define PTCOV_REPORT_REPORT_H

#include "report/points.h"
#include "report/view.h"

enum report_style {
	REPORT_PLAIN,
	REPORT_COLOUR,
	REPORT_MARKDOWN,
};

/* Appends a row for each file, the total, and the trace loss behind them. */
void report_table(const struct view *view, enum report_style style, GString *out);

struct thresholds {
	double percent[POINT_KINDS]; /* negative for none */
	bool per_file;
	bool empty_passes; /* otherwise 0 of 0 in total meets no threshold */
};

bool thresholds_are_set(const struct thresholds *thresholds);

/* A new array with a message for each threshold that is not met. */
GPtrArray *thresholds_check(const struct thresholds *thresholds, const struct view *view);

#endif /* PTCOV_REPORT_REPORT_H */
