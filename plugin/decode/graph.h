/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_GRAPH_H
#define PTCOV_DECODE_GRAPH_H

#include "decode/ledger.h"

enum {
	BLOCK_UNREAD = INSTRUCTION_PLAIN,
	BLOCK_INVALID = INSTRUCTION_FAR + 1
};

/* Straight-line code from a location up to and including the next branch. Blocks may overlap. */
struct block {
	location_t location;
	uint8_t kind; /* of the branch, or one of the two above */
	bool counted; /* it is on the graph's list */
	/* Indexes: [0] is what follows the branch, [1] its target. Block 0 is NOWHERE. */
	uint32_t next[2];
	uint64_t count[2]; /* [1] if a conditional branch was taken, else [0] */
};

/* The blocks that one thread has met. */
struct graph {
	const struct code_space *code;
	struct block *blocks;
	uint32_t block_count, block_capacity;
	uint64_t *index; /* location << 32 | block; twice the capacity, open-addressed */
	uint32_t *counted;
	uint32_t counted_count;
};

void graph_init(struct graph *graph, const struct code_space *code);
void graph_clear(struct graph *graph);

/* The index of the block at @location. Adding it may move the blocks. */
uint32_t graph_find(struct graph *graph, location_t location);

/* Starts to fetch what graph_find() will read. */
void graph_prefetch(const struct graph *graph, location_t location);

void graph_read_block(struct graph *graph, uint32_t index);

/* The block, disassembled. Valid until the graph next grows. */
static inline struct block *graph_block(struct graph *graph, uint32_t index)
{
	if (G_UNLIKELY(graph->blocks[index].kind == BLOCK_UNREAD))
		graph_read_block(graph, index);
	return &graph->blocks[index];
}

static inline void graph_count(struct graph *graph, struct block *block, bool taken, int64_t times)
{
	block->count[taken] += times;
	if (G_UNLIKELY(!block->counted)) {
		block->counted = true;
		graph->counted[graph->counted_count++] = block - graph->blocks;
	}
}

/* Copies some block that has counts to @taken and clears them. Returns false if there is none. */
bool graph_take_counted(struct graph *graph, struct block *taken);

/* Moves the counts to @ledger, in time that depends only on how many blocks have any. */
void graph_flush(struct graph *graph, struct ledger *ledger, const char *label);

#endif /* PTCOV_DECODE_GRAPH_H */
