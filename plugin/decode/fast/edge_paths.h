/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_EDGE_PATHS_H
#define PTCOV_DECODE_FAST_EDGE_PATHS_H

#include "decode/engine/edge_table.h"
#include "decode/fast/chain.h"

/* The edges that a transition or a chain crosses. */
struct edge_path {
	uint64_t key;		/* the transition's, or 1 for a chain; 0 if the path is not known */
	uint32_t first, length; /* in the steps */
};

/*
 * A fuzzer wants the edges after every short trace, and mostly of the same transitions and chains.
 * This remembers the edges of each, so that it need not be walked again.
 */
struct edge_paths {
	struct edge_table *table;
	struct edge_path *paths; /* for each slot of the chain cache, then of the memo */
	size_t path_count;
	GArray *steps;	    /* struct edge_step */
	struct tally tally; /* of the path that is being worked out */
};

void edge_paths_init(struct edge_paths *paths, struct edge_table *table);
void edge_paths_clear(struct edge_paths *paths);

/* Moves the counts of conditional branches to the table, from @memo and from its graph. */
void edge_paths_take_memo(struct edge_paths *paths, struct memo *memo);

/* Moves the hits of all chains to the table. */
void edge_paths_take_chains(struct edge_paths *paths, struct graph *graph,
			    struct chain_cache *chains);

/* Moves the hits of @chain to the table, before another takes its @slot. */
void edge_paths_forget_chain(struct edge_paths *paths, struct graph *graph, struct chain *chain,
			     size_t slot);

#endif /* PTCOV_DECODE_FAST_EDGE_PATHS_H */
