/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_GRAPH_H
#define PTCOV_DECODE_FAST_GRAPH_H

#include "decode/engine/counters.h"

enum {
	BLOCK_UNREAD = INSTRUCTION_PLAIN,
	BLOCK_INVALID = INSTRUCTION_FAR + 1
};

#define BLOCK_INDEX_BITS 27

/*
 * The start of a block: its index in the graph or, from FIRST_LOCATION on, its location. The trace
 * gives the location of a branch target, and for that the index has to be looked up.
 */
typedef uint32_t block_ref_t;

G_STATIC_ASSERT(FIRST_LOCATION == 1u << BLOCK_INDEX_BITS);

/* Straight-line code from a location up to and including the next branch. Blocks may overlap. */
struct block {
	uint64_t links : 2 * BLOCK_INDEX_BITS;
	uint64_t is_listed : 2; /* among those of the graph that have counts */
	uint64_t kind : 8;	/* of the branch, or one of the two above */
	/*
	 * [1] if a conditional branch was taken, else [0]. They are flushed before they could wrap.
	 */
	int32_t counts[2];
};

/* The blocks that one thread has met, in the order in which it met them. Block 0 is NOWHERE. */
struct graph {
	const struct code_space *code;
	struct block *blocks;
	location_t *locations;
	line_sizes_t *sizes;
	uint32_t block_count, block_capacity;
	uint64_t *index; /* location << 32 | block; twice the capacity, open-addressed */
	uint32_t *listed;
	uint32_t listed_count;
};

/* The index of the branch's target or, without @taken, of what follows the branch. */
static inline uint32_t block_next(const struct block *block, bool taken)
{
	return (uint64_t)block->links >> taken * BLOCK_INDEX_BITS & ((1u << BLOCK_INDEX_BITS) - 1);
}

void graph_init(struct graph *graph, const struct code_space *code);
void graph_clear(struct graph *graph);

/* The index of the block at @location; 0 if there is no room. Adding it may move the arrays. */
uint32_t graph_find(struct graph *graph, location_t location);

static inline uint32_t graph_resolve(struct graph *graph, block_ref_t start)
{
	return start < FIRST_LOCATION ? start : graph_find(graph, start);
}

/* These start to fetch what a walk from @start reads: first the index, and later the blocks. */
void graph_prefetch_index(const struct graph *graph, block_ref_t start);
void graph_prefetch_blocks(const struct graph *graph, block_ref_t start);

void graph_read_block(struct graph *graph, uint32_t index);

/* Whether an instruction of the block, which has been read, starts at @location. */
bool graph_block_reaches(const struct graph *graph, uint32_t index, location_t location);

/* The block, disassembled. It stays in place until the graph next grows. */
static inline struct block *graph_block(struct graph *graph, uint32_t index)
{
	if (G_UNLIKELY(graph->blocks[index].kind == BLOCK_UNREAD))
		graph_read_block(graph, index);
	return &graph->blocks[index];
}

static inline void graph_count(struct graph *graph, struct block *block, bool taken, int32_t times)
{
	block->counts[taken] += times;
	if (G_UNLIKELY(!block->is_listed)) {
		block->is_listed = true;
		graph->listed[graph->listed_count++] = block - graph->blocks;
	}
}

/* Returns the index of some block that has counts, or 0. Copies it to @taken, and clears them. */
static inline uint32_t graph_take_counted(struct graph *graph, struct block *taken)
{
	uint32_t index = graph->listed_count ? graph->listed[--graph->listed_count] : 0;
	struct block *block = &graph->blocks[index];

	*taken = *block;
	block->is_listed = block->counts[0] = block->counts[1] = 0;
	return index;
}

/* Moves the counts to @counters, in time that depends only on how many blocks have any. */
void graph_flush(struct graph *graph, struct counters *counters, const char *label);

#endif /* PTCOV_DECODE_FAST_GRAPH_H */
