/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_INFO_PARTS_H
#define PTCOV_INFO_PARTS_H

#include "slice/inspect.h"

/* The sections of a recording's description. Each appends printable lines to @out. */

void describe_setup(const struct reader *reader, GString *out);
void describe_tasks(const struct slicer *slicer, GString *out);

/* Appends a time as perf prints it or, if the recording has no times, a record's number. */
void append_time(const struct slicer *slicer, uint64_t time, GString *out);

/* What the slices of a recording hold. */
struct block_survey;

struct block_survey *block_survey_new(const struct slicer *slicer, bool keep_all);
void block_survey_free(struct block_survey *survey);
DEFINE_AUTO(block_survey, block_survey_free)

void block_survey_add(struct block_survey *survey, const struct slice *slice);
void block_survey_describe(const struct block_survey *survey, GString *out);

#endif /* PTCOV_INFO_PARTS_H */
