// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/graph.h"

#include "decode/engine/pages.h"

#define MOST_BLOCKS (1u << (BLOCK_REF_BITS - BLOCK_KIND_BITS))
#define FIRST_CAPACITY 4096

/* A list of the index is for 2^this bytes of code. */
#define LIST_BITS (32 - BLOCK_REF_BITS)
#define LISTS_IN_A_GRANULE (1u << (GRANULE_BITS - LIST_BITS))

#define PREFETCHED_LINES 2

#define GROW(array, from, to)                                                                      \
	((array) = pages_grow(array, (from) * sizeof(*(array)), (to) * sizeof(*(array))))

static void grow_blocks(struct graph *graph)
{
	uint32_t capacity = MAX(2 * graph->block_capacity, FIRST_CAPACITY);

	GROW(graph->blocks, graph->block_capacity, capacity);
	GROW(graph->counts, graph->block_capacity, capacity);
	GROW(graph->codes, graph->block_capacity, capacity);
	graph->block_capacity = capacity;
}

static uint32_t add_lists(struct graph *graph)
{
	if (graph->list_count == graph->list_capacity) {
		uint32_t capacity = MAX(2 * graph->list_capacity, 16 * LISTS_IN_A_GRANULE);

		GROW(graph->lists, graph->list_capacity, capacity);
		graph->list_capacity = capacity;
	}
	graph->list_count += LISTS_IN_A_GRANULE;
	return graph->list_count - LISTS_IN_A_GRANULE;
}

void graph_grow_counted(struct graph *graph)
{
	graph->counted_capacity = MAX(2 * graph->counted_capacity, FIRST_CAPACITY);
	graph->counted = g_renew(block_ref_t, graph->counted, graph->counted_capacity);
}

void graph_init(struct graph *graph, const struct code_space *code, bool flushed_often)
{
	*graph = (struct graph){
		.code = code,
		.block_count = 1,
		.stops = g_new0(struct stop, 1 << STOP_BITS),
		.first_list = g_new0(uint32_t, G_N_ELEMENTS(code->by_granule)),
	};
	if (flushed_often)
		graph_grow_counted(graph);
	grow_blocks(graph);
	add_lists(graph); /* These stay empty, for the granules that have none. */
}

void graph_clear(struct graph *graph)
{
	pages_free(graph->blocks, graph->block_capacity * sizeof(*graph->blocks));
	pages_free(graph->counts, graph->block_capacity * sizeof(*graph->counts));
	pages_free(graph->codes, graph->block_capacity * sizeof(*graph->codes));
	pages_free(graph->lists, graph->list_capacity * sizeof(*graph->lists));
	g_free(graph->first_list);
	g_free(graph->stops);
	g_free(graph->counted);
}

static inline struct list_link *list_of(const struct graph *graph, location_t location)
{
	return &graph->lists[graph->first_list[location >> GRANULE_BITS] +
			     (location >> LIST_BITS) % LISTS_IN_A_GRANULE];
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

/* Fills in the block whose location is in @code, and returns its kind. */
static enum instruction_kind read_block(const struct graph *graph, struct block *block,
					struct block_code *code)
{
	const struct code_region *region = code_space_region(graph->code, code->location);
	struct straight_line line;
	location_t end;

	prefetch_code(region, code->location);
	if (!code_region_line(region, code->location, SIZE_MAX, &line))
		return BLOCK_INVALID;
	code->sizes = line_sizes_of(&line);
	end = code->location + line.size;
	if (line.last.kind == INSTRUCTION_PLAIN) {
		end = code_region_next_branch(region, end, &line.last);
		if (end == NOWHERE)
			return BLOCK_INVALID;
		end += line.last.size;
	}

	block->next[0] = end;
	if (line.last.kind <= INSTRUCTION_CALL) {
		block->next[1] = code_region_step(region, end, line.last.displacement);
		if (block->next[1] != NOWHERE)
			prefetch_code(region, block->next[1]);
		__builtin_prefetch(list_of(graph, block->next[1]));
	}
	return line.last.kind;
}

static inline struct block_code *code_of(const struct graph *graph, block_ref_t ref)
{
	return &graph->codes[ref >> BLOCK_KIND_BITS];
}

/* The link that leads to the block at @location, or would do so. Lists are in order. */
static inline struct list_link *link_to(const struct graph *graph, location_t location)
{
	struct list_link *link = list_of(graph, location);

	while (link->ref && link->offset < location % (1 << LIST_BITS))
		link = &code_of(graph, link->ref)->neighbour;
	return link;
}

static bool make_room(struct graph *graph, location_t location)
{
	const uint32_t granule = location >> GRANULE_BITS;

	if (graph->block_count == MOST_BLOCKS || location == NOWHERE)
		return false;
	if (graph->block_count == graph->block_capacity)
		grow_blocks(graph);
	if (!graph->first_list[granule])
		graph->first_list[granule] = add_lists(graph);
	graph->granules_end = MAX(graph->granules_end, granule + 1);
	return true;
}

block_ref_t graph_find(struct graph *graph, location_t location)
{
	const uint32_t offset = location % (1 << LIST_BITS), index = graph->block_count;
	struct list_link *link = link_to(graph, location);
	block_ref_t ref;

	if (link->ref && link->offset == offset)
		return link->ref;
	if (G_UNLIKELY(index == graph->block_capacity ||
		       !graph->first_list[location >> GRANULE_BITS])) {
		if (!make_room(graph, location))
			return NOWHERE;
		link = link_to(graph, location);
	}
	graph->block_count++;
	graph->codes[index] = (struct block_code){ location, .neighbour = *link };
	ref = index << BLOCK_KIND_BITS |
	      read_block(graph, &graph->blocks[index], &graph->codes[index]);
	*link = (struct list_link){ ref, offset };
	return ref;
}

void graph_prefetch_list(const struct graph *graph, block_ref_t start)
{
	__builtin_prefetch(list_of(graph, start));
}

/* Blocks lie in the order in which they were first met, so a walk tends to go on to the next. */
void graph_prefetch(const struct graph *graph, block_ref_t start)
{
	if (start >= FIRST_LOCATION) {
		start = list_of(graph, start)->ref;
	}
	for (size_t line = 0; line < PREFETCHED_LINES; line++)
		__builtin_prefetch((const char *)graph_block(graph, start) + 64 * line);
}

static bool reaches(const struct graph *graph, block_ref_t ref, location_t location)
{
	const struct block_code *code = code_of(graph, ref);
	location_t at = code->location;

	if (!code->sizes)
		return code_region_falls_to(code_space_region(graph->code, at), at, location);
	for (line_sizes_t sizes = code->sizes; sizes >> 4 && at < location; sizes >>= 4)
		at += sizes & 15;
	return at == location;
}

block_ref_t graph_rest(struct graph *graph, block_ref_t ref, location_t location)
{
	struct stop *stop = graph_stop(graph, ref, location);

	if (stop->ref != ref || stop->location != location)
		*stop = (struct stop){ ref, location,
				       reaches(graph, ref, location) ? graph_find(graph, location)
								     : NOWHERE };
	return stop->rest;
}

static inline void flush_block(struct graph *graph, block_ref_t ref, struct counters *counters,
			       const char *label)
{
	int32_t *counts = graph_counts(graph, ref);
	const bool is_conditional = block_kind(ref) == INSTRUCTION_CONDITIONAL;

	if (!(counts[0] | counts[1]))
		return;
	counters_add(counters, label,
		     &(struct counter){
			     .location = code_of(graph, ref)->location,
			     .sizes = code_of(graph, ref)->sizes,
			     .count = (int64_t)counts[0] + counts[1],
			     .taken = counts[1],
			     .not_taken = counts[0] * is_conditional,
		     });
	counts[0] = counts[1] = 0;
}

/* Goes in order of location, which saves sorting the counters. */
static void flush_granule(struct graph *graph, const struct list_link *lists,
			  struct counters *counters, const char *label)
{
	block_ref_t firsts[LISTS_IN_A_GRANULE];
	size_t count = 0;

	/* Most lists are empty, in no order that the CPU could predict. */
	for (size_t i = 0; i < LISTS_IN_A_GRANULE; i++) {
		firsts[count] = lists[i].ref;
		count += lists[i].ref != NOWHERE;
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(code_of(graph, firsts[MIN(i + 8, count - 1)]));
		__builtin_prefetch(graph_counts(graph, firsts[MIN(i + 8, count - 1)]), 1);
		for (block_ref_t ref = firsts[i]; ref; ref = code_of(graph, ref)->neighbour.ref)
			flush_block(graph, ref, counters, label);
	}
}

void graph_flush(struct graph *graph, struct counters *counters, const char *label)
{
	counters_reserve(counters, label,
			 graph->counted ? graph->counted_count : graph->block_count - 1);
	while (graph->counted_count)
		flush_block(graph, graph->counted[--graph->counted_count], counters, label);
	for (size_t i = 0; !graph->counted && i < graph->granules_end; i++)
		if (graph->first_list[i])
			flush_granule(graph, &graph->lists[graph->first_list[i]], counters, label);
}
