/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_THRESHOLDS_H
#define PTCOV_REPORT_THRESHOLDS_H

#include "coverage/summary.h"

struct thresholds {
	double percent[ITEM_KINDS]; /* negative for none */
	bool per_file;
	bool ignore_unknown; /* otherwise what is unknown counts as not covered */
	bool empty_passes;   /* otherwise 0 of 0 in total meets no threshold */
};

bool thresholds_are_set(const struct thresholds *thresholds);

/* A new array with a message for each threshold that is not met. */
GPtrArray *thresholds_check(const struct thresholds *thresholds,
			    const struct ptcov_coverage *coverage);

#endif /* PTCOV_REPORT_THRESHOLDS_H */
