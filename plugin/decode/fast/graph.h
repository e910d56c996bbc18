/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_GRAPH_H
#define PTCOV_DECODE_FAST_GRAPH_H

#include "decode/engine/counters.h"

enum {
	BLOCK_UNREAD = INSTRUCTION_PLAIN,
	BLOCK_INVALID = INSTRUCTION_FAR + 1
};

#define BLOCK_INDEX_BITS 28

/*
 * Straight-line code from a location up to and including the next branch. Blocks may overlap. A
 * walk waits for one block after another, so this holds only what leads to the next.
 */
struct block {
	uint64_t links : 2 * BLOCK_INDEX_BITS;
	uint64_t kind : 7;    /* of the branch, or one of the two above */
	uint64_t counted : 1; /* it is on the graph's list */
};

/* [1] if a conditional branch was taken, else [0]. They are flushed before they could wrap. */
struct block_counts {
	int32_t of[2];
};

/* The blocks that one thread has met. Block 0 is NOWHERE. */
struct graph {
	const struct code_space *code;
	struct block *blocks;
	struct block_counts *counts;
	location_t *locations;
	uint32_t block_count, block_capacity;
	uint64_t *index; /* location << 32 | block; twice the capacity, open-addressed */
	uint32_t *counted;
	uint32_t counted_count;
};

/* The index of the branch's target or, without @taken, of what follows the branch. */
static inline uint32_t block_next(struct block block, bool taken)
{
	return (uint64_t)block.links >> taken * BLOCK_INDEX_BITS & ((1u << BLOCK_INDEX_BITS) - 1);
}

void graph_init(struct graph *graph, const struct code_space *code);
void graph_clear(struct graph *graph);

/* The index of the block at @location; 0 if there is no room. Adding it may move the arrays. */
uint32_t graph_find(struct graph *graph, location_t location);

/* Start to fetch what graph_find() will read and, once that has come, the first blocks of a walk.
 */
void graph_prefetch_index(const struct graph *graph, location_t location);
void graph_prefetch_blocks(const struct graph *graph, location_t location);

void graph_read_block(struct graph *graph, uint32_t index);

/* The block, disassembled. */
static inline struct block graph_block(struct graph *graph, uint32_t index)
{
	if (G_UNLIKELY(graph->blocks[index].kind == BLOCK_UNREAD))
		graph_read_block(graph, index);
	return graph->blocks[index];
}

static inline void graph_count(struct graph *graph, uint32_t index, bool taken, int32_t times)
{
	graph->counts[index].of[taken] += times;
	if (G_UNLIKELY(!graph->blocks[index].counted)) {
		graph->blocks[index].counted = true;
		graph->counted[graph->counted_count++] = index;
	}
}

/* Returns some block that has counts, or 0, and moves them to @counts. */
uint32_t graph_take_counted(struct graph *graph, struct block_counts *counts);

/* Moves the counts to @counters, in time that depends only on how many blocks have any. */
void graph_flush(struct graph *graph, struct counters *counters, const char *label);

#endif /* PTCOV_DECODE_FAST_GRAPH_H */
