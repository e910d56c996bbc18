// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/graph.h"

#include "decode/engine/pages.h"

#define FIRST_CAPACITY 4096
#define PREFETCHED_LINES 3

static size_t index_mask(const struct graph *graph)
{
	return 2 * (size_t)graph->block_capacity - 1;
}

/* Neighbouring code keeps to neighbouring slots, as it tends to run together. */
static size_t index_hash(location_t location)
{
	return ((location >> 6) * UINT64_C(0x9e3779b97f4a7c15) >> 32) ^ (location >> 2 & 15);
}

static inline uint64_t *index_slot(const struct graph *graph, location_t location)
{
	size_t mask = index_mask(graph), slot = index_hash(location);

	while (graph->index[slot & mask] && graph->index[slot & mask] >> 32 != location)
		slot++;
	return &graph->index[slot & mask];
}

void graph_prefetch_index(const struct graph *graph, block_ref_t start)
{
	if (start >= FIRST_LOCATION)
		__builtin_prefetch(&graph->index[index_hash(start) & index_mask(graph)]);
}

/* Blocks lie in the order in which they were first met, so a walk tends to go on to the next. */
void graph_prefetch_blocks(const struct graph *graph, block_ref_t start)
{
	uint32_t index = start < FIRST_LOCATION ? start : *index_slot(graph, start);

	for (size_t line = 0; line < PREFETCHED_LINES; line++)
		__builtin_prefetch((const char *)&graph->blocks[index] + 64 * line, 1);
}

static size_t index_size(const struct graph *graph)
{
	return 2 * sizeof(*graph->index) * graph->block_capacity;
}

#define GROW(array, from, to)                                                                      \
	((array) = pages_grow(array, (from) * sizeof(*(array)), (to) * sizeof(*(array))))

static void resize(struct graph *graph, uint32_t capacity)
{
	GROW(graph->blocks, graph->block_capacity, capacity);
	GROW(graph->locations, graph->block_capacity, capacity);
	GROW(graph->sizes, graph->block_capacity, capacity);
	GROW(graph->listed, graph->block_capacity, capacity);
	pages_free(graph->index, index_size(graph));
	graph->block_capacity = capacity;
	graph->index = pages_alloc(index_size(graph));
	for (uint32_t i = 1; i < graph->block_count; i++)
		*index_slot(graph, graph->locations[i]) = (uint64_t)graph->locations[i] << 32 | i;
}

void graph_init(struct graph *graph, const struct code_space *code)
{
	*graph = (struct graph){ .code = code, .block_count = 1 };
	resize(graph, FIRST_CAPACITY);
	graph->blocks[0].kind = BLOCK_INVALID;
}

void graph_clear(struct graph *graph)
{
	pages_free(graph->blocks, graph->block_capacity * sizeof(*graph->blocks));
	pages_free(graph->locations, graph->block_capacity * sizeof(*graph->locations));
	pages_free(graph->sizes, graph->block_capacity * sizeof(*graph->sizes));
	pages_free(graph->listed, graph->block_capacity * sizeof(*graph->listed));
	pages_free(graph->index, index_size(graph));
}

uint32_t graph_find(struct graph *graph, location_t location)
{
	uint64_t *slot = index_slot(graph, location);

	if (*slot || location == NOWHERE)
		return *slot;
	if (graph->block_count == graph->block_capacity) {
		if (graph->block_capacity == 1u << BLOCK_INDEX_BITS)
			return 0;
		resize(graph,
		       MIN(graph->block_capacity * 8, MAX(graph->block_capacity * 2, 1u << 18)));
		slot = index_slot(graph, location);
	}
	graph->locations[graph->block_count] = location;
	*slot = (uint64_t)location << 32 | graph->block_count;
	return graph->block_count++;
}

/* Code that runs for the first time is in no cache, and a block often spans two lines. */
static inline void prefetch_code(const struct code_region *region, location_t location)
{
	size_t size;
	const uint8_t *bytes = code_region_bytes(region, location, &size);

	__builtin_prefetch(bytes);
	if (bytes && size > 64)
		__builtin_prefetch(bytes + 64);
}

/* As code_region_next_branch(), but keeps the sizes of the instructions too. */
static location_t find_branch(struct graph *graph, const struct code_region *region, uint32_t index,
			      struct instruction *branch)
{
	const location_t start = graph->locations[index];
	struct straight_line line;

	/* The blocks that follow this one are mostly close to it, and so are their slots. */
	graph_prefetch_index(graph, start);
	prefetch_code(region, start);
	if (!code_region_line(region, start, SIZE_MAX, &line))
		return NOWHERE;
	if (line.last.kind == INSTRUCTION_PLAIN)
		return code_region_next_branch(region, start + line.size, branch);
	graph->sizes[index] = line_sizes_of(&line);
	*branch = line.last;
	return start + line.size - branch->size;
}

void graph_read_block(struct graph *graph, uint32_t index)
{
	const struct code_region *region = code_space_region(graph->code, graph->locations[index]);
	struct instruction branch;
	location_t at = find_branch(graph, region, index, &branch);
	uint32_t following = 0, target = 0;

	if (at == NOWHERE) {
		graph->blocks[index].kind = BLOCK_INVALID;
		return;
	}
	if (branch.kind == INSTRUCTION_CONDITIONAL || branch.kind == INSTRUCTION_CALL ||
	    branch.kind == INSTRUCTION_JUMP) {
		location_t to =
			code_region_step(region, at, (int64_t)branch.size + branch.displacement);

		if (to != NOWHERE)
			prefetch_code(region, to);
		graph_prefetch_index(graph, at + branch.size);
		target = graph_find(graph, to);
	}
	if (branch.kind == INSTRUCTION_CONDITIONAL || branch.kind == INSTRUCTION_CALL ||
	    branch.kind == INSTRUCTION_INDIRECT_CALL)
		following = graph_find(graph, at + branch.size);

	graph->blocks[index].kind = branch.kind;
	graph->blocks[index].links = following | (uint64_t)target << BLOCK_INDEX_BITS;
}

bool graph_block_reaches(const struct graph *graph, uint32_t index, location_t location)
{
	location_t at = graph->locations[index];
	line_sizes_t sizes = graph->sizes[index];

	if (!sizes)
		return code_region_falls_to(code_space_region(graph->code, at), at, location);
	for (; sizes >> 4 && at < location; sizes >>= 4)
		at += sizes & 15;
	return at == location;
}

void graph_flush(struct graph *graph, struct counters *counters, const char *label)
{
	struct counter *to = label && graph->listed_count
				     ? counters_append(counters, label, graph->listed_count)
				     : NULL;
	struct block block;
	uint32_t index;

	while ((index = graph_take_counted(graph, &block))) {
		if (to)
			*to++ = (struct counter){
				.location = graph->locations[index],
				.sizes = graph->sizes[index],
				.count = (int64_t)block.counts[0] + block.counts[1],
				.taken = block.counts[1],
				.not_taken =
					block.kind == INSTRUCTION_CONDITIONAL ? block.counts[0] : 0,
			};
	}
}
