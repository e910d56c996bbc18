/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_INFERENCE_H
#define PTCOV_SOURCE_INFERENCE_H

/* Fits the flow through a copy of a function, and the copies inlined into it, to their evidence. */

#include "source/observations.h"

/* Sums over copies, for one label. */
struct inferred_counts {
	GHashTable *edges;	/* from struct source_function to a struct bounds for each edge */
	struct bounds *entries; /* for each function record of the binary that is being read */
	struct fit *fit;
};

/* The sums of @function in a table of edges as above. They are added as 0 if there are none. */
struct bounds *sums_of_function(GHashTable *sums, const struct source_function *function);

/* Solves the copies of @sites, which are all those with one root, and adds them to @sums. */
void infer_counts(struct inferred_counts *sums, struct label_counts *counts,
		  struct site_span sites);

#endif /* PTCOV_SOURCE_INFERENCE_H */
