/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_GRAPH_H
#define PTCOV_DECODE_FAST_GRAPH_H

#include "decode/engine/counters.h"

/*
 * Names a block by its index in the graph and, in the lowest bits, the kind of its branch. From
 * FIRST_LOCATION on it is instead the location of a block that has still to be looked up.
 */
typedef uint32_t block_ref_t;

#define BLOCK_REF_BITS 27
#define BLOCK_KIND_BITS 3

/* The kind of a block that has no branch, since its code is invalid. NOWHERE is such a block. */
#define BLOCK_INVALID INSTRUCTION_PLAIN

G_STATIC_ASSERT(FIRST_LOCATION == 1u << BLOCK_REF_BITS && INSTRUCTION_FAR < 1 << BLOCK_KIND_BITS);

/* Straight-line code from a location up to and including the next branch. Blocks may overlap. */
struct block {
	block_ref_t next[2]; /* what follows the branch, and its target */
};

/* [1] if a conditional branch was taken, else [0]. They are flushed before they can wrap. */
typedef int32_t block_counts_t[2];

/* The next block in a list of the index, with the low bits of its location; or NOWHERE. */
struct list_link {
	block_ref_t ref : BLOCK_REF_BITS;
	uint32_t offset : 32 - BLOCK_REF_BITS;
};

/* The rest of a block. Its three parts lie apart, so that a walk touches less memory. */
struct block_code {
	location_t location;
	line_sizes_t sizes;
	struct list_link neighbour;
};

/* An interrupt at @location in the block @ref, which leaves the block @rest to run. */
struct stop {
	block_ref_t ref;
	location_t location;
	block_ref_t rest; /* NOWHERE if no instruction of the block starts there */
};

#define STOP_BITS 13

/* The blocks that one thread has met, in the order in which it met them. */
struct graph {
	const struct code_space *code;
	struct block *blocks;
	block_counts_t *counts;
	struct block_code *codes;
	uint32_t block_count, block_capacity;

	/*
	 * The index has a list of blocks for every few bytes of code, in the order of the code,
	 * since code that lies together tends to run together. Only granules that ran have lists.
	 */
	uint32_t *first_list;  /* by granule; 0 if it has none */
	uint32_t granules_end; /* after the last that has lists */
	struct list_link *lists;
	uint32_t list_count, list_capacity;

	struct stop *stops; /* a cache, since hot code is interrupted again and again */

	/* If not NULL, the blocks with counts, so that a flush need not look at the others. */
	block_ref_t *counted;
	size_t counted_count, counted_capacity;
};

void graph_init(struct graph *graph, const struct code_space *code, bool flushed_often);
void graph_clear(struct graph *graph);

static inline enum instruction_kind block_kind(block_ref_t ref)
{
	return ref % (1 << BLOCK_KIND_BITS);
}

/* It stays in place until a block is added. */
static inline struct block *graph_block(const struct graph *graph, block_ref_t ref)
{
	return &graph->blocks[ref >> BLOCK_KIND_BITS];
}

static inline location_t graph_location(const struct graph *graph, block_ref_t ref)
{
	return ref < FIRST_LOCATION ? graph->codes[ref >> BLOCK_KIND_BITS].location : ref;
}

/* Finds the block at @location, or reads and adds it. Returns NOWHERE if there is no room. */
block_ref_t graph_find(struct graph *graph, location_t location);

static inline block_ref_t graph_resolve(struct graph *graph, block_ref_t ref)
{
	return ref < FIRST_LOCATION ? ref : graph_find(graph, ref);
}

/* The target of the block's branch or, without @taken, what follows the branch. */
static inline block_ref_t graph_next(struct graph *graph, block_ref_t ref, bool taken)
{
	block_ref_t next = graph_block(graph, ref)->next[taken];

	if (G_UNLIKELY(next >= FIRST_LOCATION)) {
		next = graph_find(graph, next);
		graph_block(graph, ref)->next[taken] = next;
	}
	return next;
}

/* These start to fetch the part of the index that has @start, and what a walk from it reads. */
void graph_prefetch_list(const struct graph *graph, block_ref_t start);
void graph_prefetch(const struct graph *graph, block_ref_t start);

static inline struct stop *graph_stop(const struct graph *graph, block_ref_t ref,
				      location_t location)
{
	return &graph->stops[(ref * 0x85ebca6bu + location) * 0x9e3779b1u >> (32 - STOP_BITS)];
}

/* The rest of the block from its instruction at @location on, or NOWHERE if it has none there. */
block_ref_t graph_rest(struct graph *graph, block_ref_t ref, location_t location);

static inline int32_t *graph_counts(const struct graph *graph, block_ref_t ref)
{
	return graph->counts[ref >> BLOCK_KIND_BITS];
}

void graph_grow_counted(struct graph *graph);

static inline void graph_count(struct graph *graph, block_ref_t ref, bool taken, int32_t times)
{
	int32_t *counts = graph_counts(graph, ref);

	/* A block whose counts go back to 0 is listed again, which does no harm. */
	if (graph->counted) {
		if (G_UNLIKELY(graph->counted_count == graph->counted_capacity))
			graph_grow_counted(graph);
		graph->counted[graph->counted_count] = ref;
		graph->counted_count += !(counts[0] | counts[1]);
	}
	counts[taken] += times;
}

/* Moves the counts to @counters. */
void graph_flush(struct graph *graph, struct counters *counters, const char *label);

#endif /* PTCOV_DECODE_FAST_GRAPH_H */
