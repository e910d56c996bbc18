// SPDX-License-Identifier: GPL-2.0-only
#include "decode/edge_table.h"

#define FIRST_SLOTS 4096
#define MOST_STEPS (1u << 24)

/* There are at most half as many edges as slots, and the list has one entry to spare. */
static void resize(struct edge_table *table, size_t slot_count)
{
	g_autofree struct edge_slot *old = table->slots;
	size_t old_count = old ? table->slot_mask + 1 : 0;

	table->slots = g_new0(struct edge_slot, slot_count);
	table->slot_mask = slot_count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].key)
			*edge_table_slot(table, old[i].key) = old[i];
	table->edges = g_renew(struct edge, table->edges, slot_count / 2);
	table->hashes = g_renew(uint32_t, table->hashes, slot_count / 2);
	table->counts = g_renew(uint64_t, table->counts, slot_count / 2);
	table->listed = g_renew(uint32_t, table->listed, slot_count / 2);
}

void edge_table_init(struct edge_table *table, const struct code_space *code,
		     const struct raw_target *target, const struct address_range *ranges,
		     size_t range_count)
{
	*table = (struct edge_table){
		.code = code,
		.biases = g_hash_table_new(NULL, NULL),
		.ranges = g_array_new(FALSE, FALSE, sizeof(*ranges)),
		.edge_count = 1,
		.steps = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};
	g_array_append_vals(table->ranges, ranges, range_count);
	for (size_t i = 0; i < target->image_count; i++)
		g_hash_table_insert(table->biases, (void *)target->images[i].image,
				    GSIZE_TO_POINTER(target->images[i].bias));
	resize(table, FIRST_SLOTS);
	table->counts[0] = EDGE_LISTED; /* so that it never is */
}

void edge_table_clear(struct edge_table *table)
{
	g_hash_table_unref(table->biases);
	g_array_unref(table->ranges);
	g_array_unref(table->steps);
	g_free(table->slots);
	g_free(table->edges);
	g_free(table->hashes);
	g_free(table->counts);
	g_free(table->listed);
	g_free(table->paths);
}

static uint64_t address_of(const struct edge_table *table, location_t location)
{
	const struct code_region *region = code_space_region(table->code, location);

	return code_region_address(region, location) +
	       GPOINTER_TO_SIZE(g_hash_table_lookup(table->biases, region->image));
}

static bool is_wanted(const struct edge_table *table, location_t branch)
{
	enum instruction_kind kind =
		shape_kind(code_region_shape(code_space_region(table->code, branch), branch));
	uint64_t address = address_of(table, branch);

	if (kind != INSTRUCTION_CONDITIONAL && kind != INSTRUCTION_INDIRECT_JUMP &&
	    kind != INSTRUCTION_INDIRECT_CALL)
		return false;
	for (size_t i = 0; i < table->ranges->len; i++) {
		const struct address_range *range =
			&g_array_index(table->ranges, struct address_range, i);

		if (address >= range->start && address < range->end)
			return true;
	}
	return !table->ranges->len;
}

static uint32_t add_edge(struct edge_table *table, location_t branch, location_t to)
{
	struct edge edge = { address_of(table, branch), address_of(table, to) };
	uint64_t mixed = edge.from * UINT64_C(0x9e3779b97f4a7c15);

	table->edges[table->edge_count] = edge;
	table->hashes[table->edge_count] =
		((mixed ^ mixed >> 32) + edge.to) * UINT64_C(0xd6e8feb86659fd93) >> 32;
	table->counts[table->edge_count] = 0;
	return table->edge_count++;
}

static uint32_t remember(struct edge_table *table, location_t from, location_t to, uint32_t edge)
{
	uint64_t key = (uint64_t)from << 32 | to;

	*edge_table_slot(table, key) = (struct edge_slot){ key, edge };
	if (++table->key_count > table->slot_mask / 4)
		resize(table, 2 * (table->slot_mask + 1));
	return edge;
}

uint32_t edge_table_insert(struct edge_table *table, location_t from, location_t to)
{
	location_t branch = code_space_run_straight(table->code, from, NOWHERE);
	const struct edge_slot *known = edge_table_slot(table, (uint64_t)branch << 32 | to);

	if (branch == NOWHERE || to == NOWHERE || !is_wanted(table, branch))
		return remember(table, from, to, 0);
	/* Several blocks can end in one branch. */
	return remember(table, from, to,
			known->key ? known->edge
				   : remember(table, branch, to, add_edge(table, branch, to)));
}

static void take_block(struct edge_table *table, const struct graph *graph,
		       const struct block *block, bool as_steps)
{
	for (int taken = 0; taken < 2; taken++) {
		uint32_t edge;

		if (!block->count[taken])
			continue;
		edge = edge_table_find(table, block->location,
				       graph->blocks[block->next[taken]].location);
		if (!as_steps)
			edge_table_count(table, edge, block->count[taken]);
		for (uint64_t i = 0; as_steps && edge && i < block->count[taken]; i++)
			g_array_append_val(table->steps, edge);
	}
}

/* Empties the graph into the counts or, with @as_steps, into a new path. */
static void take_graph(struct edge_table *table, struct graph *graph, bool as_steps)
{
	struct block block;

	while (graph_take_counted(graph, &block))
		if (block.kind == INSTRUCTION_CONDITIONAL)
			take_block(table, graph, &block, as_steps);
}

static void learn_path(struct edge_table *table, struct graph *graph, struct edge_path *path,
		       uint64_t key)
{
	struct transition again;

	*path = (struct edge_path){ .key = key, .first = table->steps->len };
	transition_walk(graph, key, 1, &again);
	take_graph(table, graph, true);
	path->length = table->steps->len - path->first;
}

void edge_table_take(struct edge_table *table, struct memo *memo)
{
	take_graph(table, memo->graph, false);
	if (table->path_count != memo->slot_count || table->steps->len > MOST_STEPS) {
		g_free(table->paths);
		table->path_count = memo->slot_count;
		table->paths = g_new0(struct edge_path, table->path_count);
		g_array_set_size(table->steps, 0);
	}

	for (size_t i = 0; i < memo->with_hits_count; i++) {
		struct transition *transition = memo->with_hits[i];
		struct edge_path *path = &table->paths[transition - memo->slots];
		const int32_t hits = transition->hits;

		if (G_UNLIKELY(path->key != transition->key))
			learn_path(table, memo->graph, path, transition->key);
		for (uint32_t k = 0; k < path->length; k++)
			edge_table_count(table,
					 g_array_index(table->steps, uint32_t, path->first + k),
					 hits);
		transition->hits = 0;
	}
	memo->with_hits_count = 0;
}

void edge_table_reset(struct edge_table *table)
{
	for (uint32_t i = 0; i < table->listed_count; i++)
		table->counts[table->listed[i]] = 0;
	table->listed_count = 0;
}
