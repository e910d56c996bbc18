// SPDX-License-Identifier: GPL-2.0-only
#include "source/vanished_calls.h"

#include "source/inference.h"

/* Calls are matched by name alone, so overloads and static functions of one name are pooled. */
struct callee {
	uint64_t calls, entries;
};

struct call_graph {
	GHashTable *callees; /* by the hash of a name */
	GHashTable *edges;
};

static struct callee *callee_named(const struct call_graph *graph, uint32_t name)
{
	return g_hash_table_lookup(graph->callees, GUINT_TO_POINTER(name));
}

static void add_callee(struct call_graph *graph, const struct source_function *function)
{
	const struct bounds *edges = g_hash_table_lookup(graph->edges, function);
	struct callee *callee = callee_named(graph, function->name);

	if (!callee) {
		callee = g_new0(struct callee, 1);
		g_hash_table_insert(graph->callees, GUINT_TO_POINTER(function->name), callee);
	}
	callee->entries = saturating_add(callee->entries, !function->graph ? UNBOUNDED
							  : edges	   ? edges[EDGE_ENTRY].most
									   : 0);
}

/* A new array that tells which edges lie on a path through @function that calls no foreign code. */
static bool *find_pure_paths(const struct call_graph *calls, const struct source_function *function)
{
	const struct flow_graph *graph = function->graph;
	g_autofree bool *is_reached = g_new0(bool, graph->node_count);
	g_autofree bool *returns = g_new0(bool, graph->node_count);
	bool *is_pure = g_new(bool, graph->edges->len);

	for (uint32_t i = 0; i < graph->edges->len; i++)
		is_pure[i] = !(flow_edge(graph, i)->flags & EDGE_CATCHES);
	FOR_EACH(const struct source_call, call, function->calls)
		if (flow_edge(graph, call->edge)->flags & EDGE_HAS_CALL &&
		    !callee_named(calls, call->name))
			is_pure[call->edge] = false;
	is_reached[NODE_OUTSIDE] = returns[NODE_OUTSIDE] = true;
	for (uint32_t i = 0; i < graph->edges->len; i++) {
		is_pure[i] &= is_reached[flow_edge(graph, i)->from];
		is_reached[flow_edge(graph, i)->to] |= is_pure[i];
	}
	for (uint32_t i = graph->edges->len; i--;) {
		is_pure[i] &= returns[flow_edge(graph, i)->to];
		returns[flow_edge(graph, i)->from] |= is_pure[i];
	}
	return is_pure;
}

static void open_function(struct call_graph *graph, const struct source_function *function)
{
	g_autofree bool *is_pure = find_pure_paths(graph, function);
	struct bounds *edges = sums_of_function(graph->edges, function);

	for (uint32_t i = 0; i < function->graph->edges->len; i++)
		if (is_pure[i])
			edges[i].most = UNBOUNDED;
}

void allow_vanished_calls(const GPtrArray *functions, GHashTable *edges)
{
	g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct call_graph graph = { callees, edges };

	FOR_EACH_POINTER(const struct source_function, function, functions)
		add_callee(&graph, function);
	FOR_EACH_POINTER(const struct source_function, function, functions) {
		const struct bounds *counts = g_hash_table_lookup(edges, function);

		if (!counts || !function->is_optimized)
			continue;
		FOR_EACH(const struct source_call, call, function->calls) {
			struct callee *callee = callee_named(&graph, call->name);

			if (callee)
				callee->calls =
					saturating_add(callee->calls, counts[call->edge].least);
		}
	}
	FOR_EACH_POINTER(const struct source_function, function, functions) {
		const struct callee *callee = callee_named(&graph, function->name);

		if (function->graph && function->is_optimized && callee->calls > callee->entries)
			open_function(&graph, function);
	}
}
