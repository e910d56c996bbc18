// SPDX-License-Identifier: GPL-2.0-only
#include "source/vanished_calls.h"

#include "source/inference.h"

/* As in a setter that returns *this. */
#define MOST_WEIGHTLESS_STATEMENTS 2

/* Calls are matched by name alone, so overloads and static functions of one name are pooled. */
struct callee {
	uint64_t calls, entries;
	bool is_surely_called, may_be_called;
	const struct source_function *only; /* NULL if several have the name */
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
		callee->only = function->has_namesake ? NULL : function;
		g_hash_table_insert(graph->callees, GUINT_TO_POINTER(function->name), callee);
	} else {
		callee->only = NULL;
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
		if (flow_edge(graph, call->edge)->flags & EDGE_HAS_CALL && !call->is_foreign &&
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

/* Whether @function is so small that an inlined copy of it may have no instruction of its own. */
static bool is_weightless(const struct source_function *function)
{
	unsigned int statements = 0;

	FOR_EACH(const struct flow_edge, edge, function->graph->edges)
		statements += !!(edge->flags & EDGE_HAS_CODE);
	return statements <= MOST_WEIGHTLESS_STATEMENTS && !function->graph->conditions->len;
}

/* Calls of members and of operators cannot be counted, since their names do not tell the callee. */
static bool may_have_run_unseen(const struct call_graph *graph,
				const struct source_function *function, const struct callee *callee)
{
	const struct bounds *counts = g_hash_table_lookup(graph->edges, function);

	return (!counts || !counts[EDGE_ENTRY].most) &&
	       (callee->may_be_called || function->is_empty ||
		(function->is_called_unnamed && function->is_inlined)) &&
	       is_weightless(function);
}

/* @function has run, so all of it up to its first fork has. */
static void enter_function(struct call_graph *graph, const struct source_function *function)
{
	const struct flow_graph *flow = function->graph;
	struct bounds *edges = sums_of_function(graph->edges, function);
	g_autofree uint32_t *ways_on = g_new0(uint32_t, flow->node_count);

	FOR_EACH(const struct flow_edge, edge, flow->edges)
		ways_on[edge->from]++;
	for (uint32_t i = EDGE_ENTRY, node = NODE_OUTSIDE; i < flow->edges->len; i++) {
		if (flow_edge(flow, i)->from != node)
			continue;
		if (!edges[i].most)
			break;
		edges[i].least = MAX(edges[i].least, 1);
		node = flow_edge(flow, i)->to;
		if (node == NODE_OUTSIDE || ways_on[node] > 1)
			break;
	}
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
			const struct bounds count = counts[call->edge];

			if (!callee)
				continue;
			callee->may_be_called |= count.most > 0;
			if (call->is_foreign)
				continue;
			callee->calls = saturating_add(callee->calls, count.least);
			callee->is_surely_called |= count.least && !call->is_doubtful;
		}
	}
	FOR_EACH_POINTER(const struct source_function, function, functions) {
		const struct callee *callee = callee_named(&graph, function->name);

		if (!function->graph || !function->is_optimized)
			continue;
		if (callee->calls > callee->entries ||
		    may_have_run_unseen(&graph, function, callee))
			open_function(&graph, function);
		/* A library may have another of the name, so this takes one that was inlined. */
		if (callee->is_surely_called && callee->only && function->is_inlined &&
		    is_weightless(function))
			enter_function(&graph, function);
	}
}
