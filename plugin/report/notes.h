/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_NOTES_H
#define PTCOV_REPORT_NOTES_H

#include "counts/counts.h"
#include "coverage/summary.h"

/* The sentences that go with figures. Each call appends whole printable lines. */

/* Says which functions have only lines, and which are in no total. */
void notes_on_functions(const struct summary *summary, GString *out);

/* Names the user's binaries for which a recording had no build id. */
void notes_on_unverified(const struct ptcov_counts *counts, GString *out);

/* Says what @coverage, which was made from @counts, lacks: binaries, sources and trace. */
void notes_on_evidence(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		       GString *out);

#endif /* PTCOV_REPORT_NOTES_H */
