/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_GRAPH_COVERAGE_H
#define PTCOV_SOURCE_GRAPH_COVERAGE_H

/* Turns the counts of a flow graph's edges into the lines, regions and branches of the model. */

#include "fit/fit.h"
#include "source/functions.h"

/* What one function, or the line table's rule, counts on a line. */
struct line_share {
	uint32_t line;
	const struct source_function *function; /* NULL for the line table */
	struct bounds count;
};

/*
 * Adds the regions and branches of @function to @file, and its lines to @shares. @edges has the
 * count of each edge, or is NULL if all are 0.
 */
void add_graph_coverage(struct coverage_file *file, GArray *shares,
			const struct source_function *function, const struct bounds *edges);

/* Adds to @file the lines that @shares make up. They are from the file @source. */
void add_line_shares(struct coverage_file *file, GArray *shares, struct source_file *source);

#endif /* PTCOV_SOURCE_GRAPH_COVERAGE_H */
