// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/edge_table.h"

#include "base/pages.h"

#define FIRST_SLOTS 4096
#define LOOKAHEAD 6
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

static void forget_paths(struct edge_table *table, size_t count)
{
	pages_free(table->paths, table->path_count * sizeof(*table->paths));
	table->paths = pages_alloc(count * sizeof(*table->paths));
	table->path_count = count;
	g_array_set_size(table->steps, 0);
}

void edge_table_init(struct edge_table *table, const struct code_space *code,
		     const struct address_range *ranges, size_t range_count)
{
	*table = (struct edge_table){
		.code = code,

		.ranges = g_array_new(FALSE, FALSE, sizeof(*ranges)),
		.edge_count = 1,
		.steps = g_array_sized_new(FALSE, FALSE, sizeof(struct edge_step), FIRST_SLOTS),
	};
	g_array_append_vals(table->ranges, ranges, range_count);
	resize(table, FIRST_SLOTS);
	forget_paths(table, CHAIN_SLOTS_FOR_EDGES);
	table->counts[0] = EDGE_LISTED; /* so that it never is */
}

void edge_table_clear(struct edge_table *table)
{

	g_array_unref(table->ranges);
	g_array_unref(table->steps);
	g_free(table->slots);
	g_free(table->edges);
	g_free(table->hashes);
	g_free(table->counts);
	g_free(table->listed);
	pages_free(table->paths, table->path_count * sizeof(*table->paths));
}

static uint64_t address_of(const struct edge_table *table, location_t location)
{
	return code_region_address(code_space_region(table->code, location), location);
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

static void add_step(struct edge_table *table, location_t from, location_t to, uint32_t times)
{
	struct edge_step step = { edge_table_find(table, from, to), times };

	if (step.edge)
		g_array_append_val(table->steps, step);
}

/* Empties the graph into the counts or, with @as_steps, into a new path. */
static void take_graph(struct edge_table *table, struct graph *graph, bool as_steps)
{
	struct block_counts counts;
	uint32_t index;

	while ((index = graph_take_counted(graph, &counts))) {
		const struct block block = graph->blocks[index];

		for (int taken = 0; taken < 2 && block.kind == INSTRUCTION_CONDITIONAL; taken++) {
			location_t from = graph->locations[index];
			location_t to = graph->locations[block_next(block, taken)];

			if (counts.of[taken] && as_steps)
				add_step(table, from, to, counts.of[taken]);
			else if (counts.of[taken])
				edge_table_add(table, from, to, counts.of[taken]);
		}
	}
}

static void start_path(struct edge_table *table, struct graph *graph, struct edge_path *path,
		       uint64_t key)
{
	take_graph(table, graph, false);
	*path = (struct edge_path){ .key = key, .first = table->steps->len };
}

static void end_path(struct edge_table *table, struct graph *graph, struct edge_path *path)
{
	take_graph(table, graph, true);
	path->length = table->steps->len - path->first;
}

static inline void count_path(struct edge_table *shared, const struct edge_path *path, int64_t hits)
{
	const struct edge_step *steps = (const struct edge_step *)shared->steps->data;
	struct edge_table table = *shared; /* so that the compiler sees no aliasing */

	for (uint32_t i = path->first, end = i + path->length; i < end; i++)
		edge_table_count(&table, steps[i].edge, steps[i].times * hits);
	shared->listed_count = table.listed_count;
}

static void take_chain(struct edge_table *table, struct graph *graph, struct chain *chain,
		       size_t slot)
{
	struct edge_path *path = &table->paths[slot];

	if (!chain->hits)
		return;
	if (G_UNLIKELY(!path->key)) {
		struct chain_replay replay;
		struct transition transition;

		start_path(table, graph, path, 1);
		for (chain_replay_start(&replay, chain); !chain_replay_is_over(&replay);) {
			transition_walk(graph, replay.at.key, 1, &transition);
			if (transition.takes_target)
				add_step(table, transition.stack[transition.depth],
					 replay.at.event->location, 1);
			position_apply(&replay.at, &transition);
		}
		end_path(table, graph, path);
	}
	count_path(table, path, chain->hits);
	chain->hits = 0;
}

/* Fetches the entry of the path that is due later, and the steps of the one that is due sooner. */
static void prefetch_paths(const struct edge_table *table, size_t sooner, size_t later)
{
	const char *steps = (const char *)&g_array_index(table->steps, struct edge_step,
							 table->paths[sooner].first);

	__builtin_prefetch(&table->paths[later]);
	for (int line = 0; line < 3; line++)
		__builtin_prefetch(steps + 64 * line);
}

void edge_table_take_chains(struct edge_table *table, struct graph *graph,
			    struct chain_cache *chains)
{
	struct chain *const *listed = chains->with_hits;

	for (size_t i = 0; i < chains->with_hits_count; i++) {
		if (i + 2 * LOOKAHEAD < chains->with_hits_count)
			prefetch_paths(table, listed[i + LOOKAHEAD] - chains->slots,
				       listed[i + 2 * LOOKAHEAD] - chains->slots);
		take_chain(table, graph, listed[i], listed[i] - chains->slots);
	}
	chains->with_hits_count = 0;
}

void edge_table_forget_chain(struct edge_table *table, struct graph *graph, struct chain *chain,
			     size_t slot)
{
	take_chain(table, graph, chain, slot);
	table->paths[slot].key = 0;
}

static size_t path_index(const struct memo *memo, size_t listed)
{
	return CHAIN_SLOTS_FOR_EDGES + (memo->with_hits[listed] - memo->slots);
}

void edge_table_take(struct edge_table *table, struct memo *memo)
{
	const size_t count = memo->with_hits_count;

	memo_settle(memo);
	take_graph(table, memo->graph, false);
	if (table->path_count != CHAIN_SLOTS_FOR_EDGES + memo->slot_count ||
	    table->steps->len > MOST_STEPS)
		forget_paths(table, CHAIN_SLOTS_FOR_EDGES + memo->slot_count);

	for (size_t i = 0; i < count; i++) {
		struct transition *transition = memo->with_hits[i], again;
		struct edge_path *path = &table->paths[path_index(memo, i)];

		if (i + 2 * LOOKAHEAD < count)
			prefetch_paths(table, path_index(memo, i + LOOKAHEAD),
				       path_index(memo, i + 2 * LOOKAHEAD));
		if (G_UNLIKELY(path->key != transition->key)) {
			start_path(table, memo->graph, path, transition->key);
			transition_walk(memo->graph, transition->key, 1, &again);
			end_path(table, memo->graph, path);
		}
		count_path(table, path, transition->hits);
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
