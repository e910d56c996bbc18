// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/graph.h"

#include "base/pages.h"

#include <string.h>

#define FIRST_CAPACITY 4096
#define PREFETCHED_BLOCKS 24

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

void graph_prefetch_index(const struct graph *graph, location_t location)
{
	__builtin_prefetch(&graph->index[index_hash(location) & index_mask(graph)]);
}

/* Blocks lie in the order in which they were first met, so a walk tends to go on to the next. */
void graph_prefetch_blocks(const struct graph *graph, location_t location)
{
	uint32_t index = *index_slot(graph, location);

	for (uint32_t ahead = 0; ahead < PREFETCHED_BLOCKS; ahead += 64 / sizeof(struct block)) {
		__builtin_prefetch(&graph->blocks[index + ahead]);
		__builtin_prefetch(&graph->counts[index + ahead]);
		__builtin_prefetch(&graph->locations[index + ahead]);
	}
}

/* The four arrays lie in one allocation, the widest elements first. */
static size_t tables_size(const struct graph *graph)
{
	return graph->block_capacity * (2 * sizeof(*graph->index) + sizeof(*graph->blocks) +
					sizeof(*graph->counts) + sizeof(*graph->locations));
}

static void resize(struct graph *graph, uint32_t capacity)
{
	const struct graph old = *graph;

	graph->block_capacity = capacity;
	graph->index = pages_alloc(tables_size(graph));
	graph->blocks = (struct block *)(graph->index + 2 * (size_t)capacity);
	graph->counts = (struct block_counts *)(graph->blocks + capacity);
	graph->locations = (location_t *)(graph->counts + capacity);
	graph->counted = g_renew(uint32_t, graph->counted, capacity);
	graph->blocks[0].kind = BLOCK_INVALID;
	for (uint32_t i = 1; i < old.block_count; i++) {
		graph->blocks[i] = old.blocks[i];
		graph->counts[i] = old.counts[i];
		graph->locations[i] = old.locations[i];
		*index_slot(graph, old.locations[i]) = (uint64_t)old.locations[i] << 32 | i;
	}
	pages_free(old.index, tables_size(&old));
}

void graph_init(struct graph *graph, const struct code_space *code)
{
	*graph = (struct graph){ .code = code, .block_count = 1 };
	resize(graph, FIRST_CAPACITY);
}

void graph_clear(struct graph *graph)
{
	pages_free(graph->index, tables_size(graph));
	g_free(graph->counted);
}

uint32_t graph_find(struct graph *graph, location_t location)
{
	uint64_t *slot = index_slot(graph, location);

	if (*slot || location == NOWHERE)
		return *slot;
	if (graph->block_count == graph->block_capacity) {
		if (graph->block_capacity == 1u << BLOCK_INDEX_BITS)
			return 0;
		resize(graph, graph->block_capacity * 2);
		slot = index_slot(graph, location);
	}
	graph->locations[graph->block_count] = location;
	*slot = (uint64_t)location << 32 | graph->block_count;
	return graph->block_count++;
}

void graph_read_block(struct graph *graph, uint32_t index)
{
	location_t branch = code_space_run_straight(graph->code, graph->locations[index], NOWHERE);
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
	graph->blocks[index].links = following | (uint64_t)target << BLOCK_INDEX_BITS;
}

uint32_t graph_take_counted(struct graph *graph, struct block_counts *counts)
{
	uint32_t index = graph->counted_count ? graph->counted[--graph->counted_count] : 0;

	*counts = graph->counts[index];
	graph->counts[index] = (struct block_counts){ 0 };
	graph->blocks[index].counted = false;
	return index;
}

void graph_flush(struct graph *graph, struct counters *counters, const char *label)
{
	struct block_counts counts;
	uint32_t index;

	while ((index = graph_take_counted(graph, &counts))) {
		bool conditional = graph->blocks[index].kind == INSTRUCTION_CONDITIONAL;
		struct counter entry = {
			.location = graph->locations[index],
			.count = (int64_t)counts.of[0] + counts.of[1],
			.taken = counts.of[1],
			.not_taken = conditional ? counts.of[0] : 0,
		};

		counters_add(counters, label, &entry);
	}
}
