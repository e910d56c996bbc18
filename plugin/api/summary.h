/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_SUMMARY_H
#define PTCOV_API_SUMMARY_H

#include "api/api.h"

/* Each of these logs one part of the summary that ends a run. */
void summarise_counts(struct ptcov_session *session, const struct ptcov_counts *counts);
void summarise_coverage(struct ptcov_session *session, const struct ptcov_coverage *coverage);
void summarise_loss(struct ptcov_session *session, const struct ptcov_counts *counts);
/* @coverage is NULL if llvm-cov's files were not written. @instrumented is as in llvm.h. */
void summarise_files(struct ptcov_session *session, const char *prefix, bool with_counts,
		     const struct ptcov_coverage *coverage, char **instrumented);

#endif /* PTCOV_API_SUMMARY_H */
