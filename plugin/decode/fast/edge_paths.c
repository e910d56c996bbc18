// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/edge_paths.h"

#include "decode/engine/pages.h"

#define LOOKAHEAD 6
#define MOST_STEPS (1u << 24)

struct edge_step {
	uint32_t edge, times;
};

static void forget_paths(struct edge_paths *paths, size_t count)
{
	pages_free(paths->paths, paths->path_count * sizeof(*paths->paths));
	paths->paths = pages_alloc(count * sizeof(*paths->paths));
	paths->path_count = count;
	g_array_set_size(paths->steps, 0);
}

void edge_paths_init(struct edge_paths *paths, struct edge_table *table)
{
	*paths = (struct edge_paths){
		table, .steps = g_array_sized_new(FALSE, FALSE, sizeof(struct edge_step), 4096)
	};
	forget_paths(paths, CHAIN_SLOTS_FOR_EDGES);
}

void edge_paths_clear(struct edge_paths *paths)
{
	pages_free(paths->paths, paths->path_count * sizeof(*paths->paths));
	g_array_unref(paths->steps);
}

static void add_step(struct edge_paths *paths, location_t from, location_t to, uint32_t times)
{
	struct edge_step step = { edge_table_find(paths->table, from, to), times };

	if (step.edge)
		g_array_append_val(paths->steps, step);
}

/* Empties the graph into the counts or, with @as_steps, into a new path. */
static void take_graph(struct edge_paths *paths, struct graph *graph, bool as_steps)
{
	while (graph->counted_count) {
		const block_ref_t ref = graph->counted[--graph->counted_count];
		struct block *block = graph_block(graph, ref);
		int32_t *counts = graph_counts(graph, ref);

		for (int taken = 0; taken < 2; counts[taken++] = 0) {
			location_t from, to;

			if (!counts[taken] || block_kind(ref) != INSTRUCTION_CONDITIONAL)
				continue;
			from = graph_location(graph, ref);
			to = graph_location(graph, block->next[taken]);
			if (as_steps)
				add_step(paths, from, to, counts[taken]);
			else
				edge_table_add(paths->table, from, to, counts[taken]);
		}
	}
}

static void start_path(struct edge_paths *paths, struct graph *graph, struct edge_path *path,
		       uint64_t key)
{
	take_graph(paths, graph, false);
	*path = (struct edge_path){ .key = key, .first = paths->steps->len };
	paths->tally.graph = graph;
}

static void end_path(struct edge_paths *paths, struct graph *graph, struct edge_path *path)
{
	tally_settle(&paths->tally);
	take_graph(paths, graph, true);
	path->length = paths->steps->len - path->first;
}

static inline void count_path(struct edge_paths *paths, const struct edge_path *path, int64_t hits)
{
	const struct edge_step *steps = (const struct edge_step *)paths->steps->data;
	struct edge_table table = *paths->table; /* so that the compiler sees no aliasing */

	for (uint32_t i = path->first, end = i + path->length; i < end; i++)
		edge_table_count(&table, steps[i].edge, steps[i].times * hits);
	paths->table->listed_count = table.listed_count;
}

static void take_chain(struct edge_paths *paths, struct graph *graph, struct chain *chain,
		       size_t slot)
{
	struct edge_path *path = &paths->paths[slot];

	if (!chain->hits)
		return;
	if (G_UNLIKELY(!path->key)) {
		struct chain_replay replay;
		struct position *at = &replay.at;
		struct transition transition;

		start_path(paths, graph, path, 1);
		for (chain_replay_start(&replay, chain); at->event != replay.end;) {
			transition_find(graph, at->start,
					key_outcomes(replay.outcomes, at->spent, at->event),
					&transition);
			tally_add(&paths->tally, &transition, 1);
			if (transition.takes_target)
				add_step(paths, graph_location(graph, transition.next),
					 at->event->location, 1);
			position_apply(at, replay.stack, &transition);
		}
		end_path(paths, graph, path);
	}
	count_path(paths, path, chain->hits);
	chain->hits = 0;
}

/* Fetches the entry of the path that is due later, and the steps of the one that is due sooner. */
static void prefetch_paths(const struct edge_paths *paths, size_t sooner, size_t later)
{
	const char *steps = (const char *)&g_array_index(paths->steps, struct edge_step,
							 paths->paths[sooner].first);

	__builtin_prefetch(&paths->paths[later]);
	for (int line = 0; line < 3; line++)
		__builtin_prefetch(steps + 64 * line);
}

void edge_paths_take_chains(struct edge_paths *paths, struct graph *graph,
			    struct chain_cache *chains)
{
	struct chain *const *listed = chains->with_hits;

	for (size_t i = 0; i < chains->with_hits_count; i++) {
		if (i + 2 * LOOKAHEAD < chains->with_hits_count)
			prefetch_paths(paths, listed[i + LOOKAHEAD] - chains->slots,
				       listed[i + 2 * LOOKAHEAD] - chains->slots);
		take_chain(paths, graph, listed[i], listed[i] - chains->slots);
	}
	chains->with_hits_count = 0;
}

void edge_paths_forget_chain(struct edge_paths *paths, struct graph *graph, struct chain *chain,
			     size_t slot)
{
	take_chain(paths, graph, chain, slot);
	paths->paths[slot].key = 0;
}

static size_t path_index(const struct memo *memo, size_t listed)
{
	return CHAIN_SLOTS_FOR_EDGES + (memo->with_hits[listed] - memo->slots);
}

void edge_paths_take_memo(struct edge_paths *paths, struct memo *memo)
{
	const size_t count = memo->with_hits_count;

	tally_settle(&memo->tally);
	take_graph(paths, memo->graph, false);
	if (paths->path_count != CHAIN_SLOTS_FOR_EDGES + memo->slot_count ||
	    paths->steps->len > MOST_STEPS)
		forget_paths(paths, CHAIN_SLOTS_FOR_EDGES + memo->slot_count);

	for (size_t i = 0; i < count; i++) {
		struct transition *transition = memo->with_hits[i];
		struct edge_path *path = &paths->paths[path_index(memo, i)];
		uint64_t key = (uint64_t)transition->start << 32 | transition->outcomes;

		if (i + 2 * LOOKAHEAD < count)
			prefetch_paths(paths, path_index(memo, i + LOOKAHEAD),
				       path_index(memo, i + 2 * LOOKAHEAD));
		transition->state.is_unlisted = true;
		if (G_UNLIKELY(!transition->state.hits))
			continue;
		if (G_UNLIKELY(path->key != key)) {
			start_path(paths, memo->graph, path, key);
			tally_add(&paths->tally, transition, 1);
			end_path(paths, memo->graph, path);
		}
		count_path(paths, path, transition->state.hits);
		transition->state.hits = 0;
	}
	memo->with_hits_count = 0;
}
