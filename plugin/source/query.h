/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_QUERY_H
#define PTCOV_SOURCE_QUERY_H

/* The evidence that some lines need. query.c picks it, and evaluation.c reads it for a label. */

#include "source/inference.h"
#include "source/map.h"

/* What is needed of one binary. */
struct binary_part {
	const struct binary *binary;
	GArray *roots;		/* struct site_span: the sites of each graph that is solved */
	GPtrArray *direct;	/* struct direct_count */
	GArray *records;	/* uint32_t */
	GArray *ranges;		/* struct address_range: all the code that those read */
	struct bounds *entries; /* scratch, for each of the binary's records */
};

struct source_query {
	struct source_map *map;
	char *path; /* NULL for all */
	uint32_t first_line, last_line;
	GPtrArray *functions;  /* struct source_function, by file and position */
	GPtrArray *call_graph; /* those, and the others that allow_vanished_calls() must see */
	GArray *parts;	       /* struct binary_part */
	struct fit *fit;
};

#endif /* PTCOV_SOURCE_QUERY_H */
