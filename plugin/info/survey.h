/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_INFO_SURVEY_H
#define PTCOV_INFO_SURVEY_H

#include "counts/counts.h"
#include "info/parts.h"

/*
 * Reads @slicer to its end without following the code. Returns counts that hold only the size of
 * the trace, what was watched, and the loss that shows in records and packets. @blocks may be NULL.
 */
struct ptcov_counts *survey_slicer(struct slicer *slicer, struct block_survey *blocks,
				   GError **error);

#endif /* PTCOV_INFO_SURVEY_H */
