/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_EDGE_TABLE_H
#define PTCOV_DECODE_ENGINE_EDGE_TABLE_H

#include "counts/counts.h"
#include "decode/engine/code.h"

struct edge_slot {
	uint64_t key; /* from << 32 | to; 0 for a vacant slot */
	uint32_t edge;
};

struct edge {
	uint64_t from, to;
};

/* Counts by edge. Edges stay once they have been seen; only their counts are reset. */
struct edge_table {
	const struct code_space *code;

	GArray *ranges; /* struct address_range */

	struct edge_slot *slots;
	size_t slot_mask, key_count;

	/* By edge. Edge 0 takes all that is not wanted. */
	struct edge *edges;
	uint32_t *hashes; /* of the addresses */
	uint64_t *counts; /* with EDGE_LISTED */
	uint32_t edge_count;
	uint32_t *listed; /* the edges that may have a count */
	uint32_t listed_count;
};

/* Keeps a listed edge's count from being 0, even while trace is taken back. */
#define EDGE_LISTED (UINT64_C(1) << 63)

void edge_table_init(struct edge_table *table, const struct code_space *code,
		     const struct address_range *ranges, size_t range_count);
void edge_table_clear(struct edge_table *table);

static inline struct edge_slot *edge_table_slot(const struct edge_table *table, uint64_t key)
{
	size_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	while (G_UNLIKELY(table->slots[slot & table->slot_mask].key != key) &&
	       table->slots[slot & table->slot_mask].key)
		slot++;
	return &table->slots[slot & table->slot_mask];
}

uint32_t edge_table_insert(struct edge_table *table, location_t from, location_t to);

/* The edge to @to of the first branch at or after @from. */
static inline uint32_t edge_table_find(struct edge_table *table, location_t from, location_t to)
{
	const struct edge_slot *slot = edge_table_slot(table, (uint64_t)from << 32 | to);

	return G_LIKELY(slot->key) ? slot->edge : edge_table_insert(table, from, to);
}

/* Has no branch, since whether an edge is new in this run is hard to predict. */
static inline void edge_table_count(struct edge_table *table, uint32_t edge, int64_t times)
{
	uint64_t count = table->counts[edge];

	table->counts[edge] = (count + times) | EDGE_LISTED;
	table->listed[table->listed_count] = edge;
	table->listed_count += !count;
}

static inline void edge_table_add(struct edge_table *table, location_t from, location_t to,
				  int64_t times)
{
	edge_table_count(table, edge_table_find(table, from, to), times);
}

void edge_table_reset(struct edge_table *table);

#endif /* PTCOV_DECODE_ENGINE_EDGE_TABLE_H */
