// SPDX-License-Identifier: GPL-2.0-only
#include "decode/graph.h"

#include "base/pages.h"

#include <string.h>

#define FIRST_CAPACITY 4096

static size_t index_mask(const struct graph *graph)
{
	return 2 * (size_t)graph->block_capacity - 1;
}

/* Neighbouring code keeps to neighbouring slots, as it tends to run together. */
static size_t index_hash(location_t location)
{
	return ((location >> 5) * UINT64_C(0x9e3779b97f4a7c15) >> 32) ^ (location >> 2 & 7);
}

static uint64_t *index_slot(const struct graph *graph, location_t location)
{
	size_t mask = index_mask(graph), slot = index_hash(location);

	while (graph->index[slot & mask] && graph->index[slot & mask] >> 32 != location)
		slot++;
	return &graph->index[slot & mask];
}

void graph_prefetch(const struct graph *graph, location_t location)
{
	__builtin_prefetch(&graph->index[index_hash(location) & index_mask(graph)]);
}

static void free_tables(struct graph *graph)
{
	pages_free(graph->blocks, graph->block_capacity * sizeof(*graph->blocks));
	pages_free(graph->index, graph->block_capacity * sizeof(*graph->index) * 2);
}

static void resize(struct graph *graph, uint32_t capacity)
{
	struct block *blocks = pages_alloc(capacity * sizeof(*blocks));

	if (graph->blocks)
		memcpy(blocks, graph->blocks, graph->block_count * sizeof(*blocks));
	free_tables(graph);
	graph->blocks = blocks;
	graph->block_capacity = capacity;
	graph->index = pages_alloc(capacity * sizeof(*graph->index) * 2);
	graph->counted = g_renew(uint32_t, graph->counted, capacity);
	for (uint32_t i = 1; i < graph->block_count; i++)
		*index_slot(graph, blocks[i].location) = (uint64_t)blocks[i].location << 32 | i;
}

void graph_init(struct graph *graph, const struct code_space *code)
{
	*graph = (struct graph){ .code = code, .block_count = 1 };
	resize(graph, FIRST_CAPACITY);
	graph->blocks[0].kind = BLOCK_INVALID;
}

void graph_clear(struct graph *graph)
{
	free_tables(graph);
	g_free(graph->counted);
}

uint32_t graph_find(struct graph *graph, location_t location)
{
	uint64_t *slot = index_slot(graph, location);

	if (*slot || location == NOWHERE)
		return *slot;
	if (graph->block_count == graph->block_capacity) {
		resize(graph, graph->block_capacity * 4);
		slot = index_slot(graph, location);
	}
	graph->blocks[graph->block_count].location = location;
	*slot = (uint64_t)location << 32 | graph->block_count;
	return graph->block_count++;
}

void graph_read_block(struct graph *graph, uint32_t index)
{
	location_t branch =
		code_space_run_straight(graph->code, graph->blocks[index].location, NOWHERE);
	const struct code_region *region = code_space_region(graph->code, branch);
	uint32_t following = 0, target = 0;
	enum instruction_kind kind;
	uint8_t shape;

	if (branch == NOWHERE) {
		graph->blocks[index].kind = BLOCK_INVALID;
		return;
	}
	shape = code_region_shape(region, branch);
	kind = shape_kind(shape);
	if (kind == INSTRUCTION_CONDITIONAL || kind == INSTRUCTION_CALL ||
	    kind == INSTRUCTION_INDIRECT_CALL)
		following = graph_find(graph, branch + shape_size(shape));
	if (kind == INSTRUCTION_CONDITIONAL || kind == INSTRUCTION_CALL || kind == INSTRUCTION_JUMP)
		target = graph_find(graph, code_region_target(region, branch));

	graph->blocks[index].kind = kind;
	graph->blocks[index].next[0] = following;
	graph->blocks[index].next[1] = target;
}

bool graph_take_counted(struct graph *graph, struct block *taken)
{
	struct block *block;

	if (!graph->counted_count)
		return false;
	block = &graph->blocks[graph->counted[--graph->counted_count]];
	*taken = *block;
	block->count[0] = block->count[1] = 0;
	block->counted = false;
	return true;
}

void graph_flush(struct graph *graph, struct ledger *ledger, const char *label)
{
	struct block block;

	while (graph_take_counted(graph, &block)) {
		struct ledger_entry entry = {
			.location = block.location,
			.count = block.count[0] + block.count[1],
			.taken = block.count[1],
			.not_taken = block.kind == INSTRUCTION_CONDITIONAL ? block.count[0] : 0,
		};

		ledger_add(ledger, label, &entry);
	}
}
