// SPDX-License-Identifier: GPL-2.0-only
#include "source/basis.h"

#include "source/observations.h"

#define MAX_NEIGHBOURS 6
/* How many edges away a neighbour may be. */
#define MAX_DISTANCE 24

static bool holds(const struct source_function *function, const struct position *line)
{
	return function->file == line->file && function->line <= line->line &&
	       line->line <= function->end_line;
}

/* Sets @is_seen for each edge of @function that has evidence in code that ran. */
static void find_seen_edges(struct line_basis *basis, const struct source_function *function,
			    const struct binary *binary, const char *label, bool *is_seen)
{
	const struct evidence *evidence = &binary->evidence;
	g_autoptr(GArray) instructions = binary_instructions(binary, label);
	struct label_counts counts;

	label_counts_init(&counts, evidence, count_span_of(instructions));
	FOR_EACH(const struct site, site, evidence->sites) {
		const struct function_copy *copy =
			&g_array_index(evidence->copies, struct function_copy, site->copy);

		if (copy->caller != NO_INDEX && site->kind == EVIDENCE_PRESENCE &&
		    flow_of_site(&counts, site) &&
		    g_array_index(evidence->copies, struct function_copy, copy->caller).function ==
			    function)
			is_seen[copy->call_edge] = true;
		if (copy->function != function || !site_may_have_run(&counts, site))
			continue;
		basis->function_ran = true;
		if (site->kind == EVIDENCE_HIDDEN)
			*(g_array_index(evidence->code, struct machine_code, site->code)
					  .is_unwatched
				  ? &basis->is_unwatched
				  : &basis->is_folded) = true;
		else if (site->kind == EVIDENCE_JUMP || site->kind == EVIDENCE_MERGED_ARM)
			is_seen[flow_condition(function->graph, site->edge)->operand] = true;
		else if (site->kind != EVIDENCE_PRESENCE)
			is_seen[site->edge] = true;
	}
	label_counts_clear(&counts);
}

static int compare_lines(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_neighbour(struct line_basis *basis, const struct source_function *function,
			  uint32_t edge, uint32_t own)
{
	uint32_t line = function->line;

	FOR_EACH(const struct token_run, run, function->graph->runs) {
		if (edge != EDGE_ENTRY && run->edge == edge) {
			line = run->line;
			break;
		}
	}
	if (line == own || basis->neighbours->len == MAX_NEIGHBOURS ||
	    g_array_binary_search(basis->neighbours, &line, compare_lines, NULL))
		return;
	g_array_append_val(basis->neighbours, line);
	g_array_sort(basis->neighbours, compare_lines);
}

/* Spreads from the nodes with @distances 1 along the edges that have no evidence of their own. */
static void find_neighbours(struct line_basis *basis, const struct source_function *function,
			    const bool *is_seen, uint8_t *distances, uint32_t line)
{
	for (uint8_t distance = 1; distance < MAX_DISTANCE; distance++) {
		for (uint32_t i = 0; i < function->graph->edges->len; i++) {
			const struct flow_edge *edge = flow_edge(function->graph, i);

			distances[NODE_OUTSIDE] = 0;
			if (distances[edge->from] != distance && distances[edge->to] != distance)
				continue;
			if (is_seen[i]) {
				add_neighbour(basis, function, i, line);
				continue;
			}
			distances[edge->from] = distances[edge->from] ?: distance + 1;
			distances[edge->to] = distances[edge->to] ?: distance + 1;
		}
	}
}

static void examine_function(struct line_basis *basis, const struct source_map *map,
			     const struct source_function *function, uint32_t line,
			     const char *label)
{
	const struct flow_graph *graph = function->graph;
	g_autofree bool *is_seen = g_new0(bool, graph->edges->len);
	g_autofree uint8_t *distances = g_new0(uint8_t, graph->node_count);
	bool has_line = false;

	FOR_EACH(const struct flow_line, own, graph->lines)
		has_line |= own->line == line;
	if (!has_line)
		return;
	basis->is_parsed = true;
	basis->is_folded |= function->has_twin;
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		find_seen_edges(basis, function, binary, label, is_seen);
	FOR_EACH(const struct flow_line, own, graph->lines) {
		if (own->line != line)
			continue;
		basis->is_seen |= is_seen[own->edge];
		distances[flow_edge(graph, own->edge)->from] =
			distances[flow_edge(graph, own->edge)->to] = 1;
	}
	find_neighbours(basis, function, is_seen, distances, line);
}

void line_basis_init(struct line_basis *basis, const struct source_map *map,
		     const struct position *line, const char *label)
{
	g_autoptr(GPtrArray) functions = source_texts_functions(map->context.texts);

	*basis = (struct line_basis){ .neighbours = g_array_new(FALSE, FALSE, sizeof(uint32_t)) };
	FOR_EACH_POINTER(const struct source_function, function, functions)
		if (function->graph && holds(function, line))
			examine_function(basis, map, function, line->line, label);
}

void line_basis_clear(struct line_basis *basis)
{
	g_array_unref(basis->neighbours);
}
