/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COVERAGE_COMPLETENESS_H
#define PTCOV_COVERAGE_COMPLETENESS_H

#include <glib.h>
#include <stdbool.h>

/* How the evidence behind a coverage falls short. Every view and every gate asks here. */
struct completeness {
	bool has_gaps; /* as counts_have_gaps() says */

	/* Each of these lists owns its strings. While one of them has any, no threshold is met. */
	GPtrArray *left_out_binaries; /* in scope, but some or all of their code is missing here */
	GPtrArray *changed_sources;   /* shown not to be what was built */
	GPtrArray *missing_sources;   /* not found, so some of their code is in no total */
	GPtrArray *unbuilt_sources;   /* the patch adds to them, and no binary has code from them */
	GPtrArray *patch_mismatches;  /* where the source lacks what the patch adds, or is gone */

	/* These only deserve a warning. A fresh checkout makes every source newer, for one. */
	GPtrArray *newer_sources; /* than a binary that has code from them */
	bool patch_is_blank;
};

void completeness_init(struct completeness *completeness);
void completeness_clear(struct completeness *completeness);

/*
 * Whether an exact 0 only means "not observed". Besides in a gap, the code may have run in a binary
 * that was left out, because binaries can share sources.
 */
static inline bool completeness_is_partial(const struct completeness *completeness)
{
	return completeness->has_gaps || completeness->left_out_binaries->len;
}

enum completeness_topic {
	COMPLETENESS_ALL,
	COMPLETENESS_GATE,     /* what keeps a threshold from being met */
	COMPLETENESS_UNWARNED, /* what source mapping has not warned of by itself */
};

/* A new array with a message for each shortfall, other than gaps, that belongs to @topic. */
GPtrArray *completeness_messages(const struct completeness *completeness,
				 enum completeness_topic topic);

#endif /* PTCOV_COVERAGE_COMPLETENESS_H */
