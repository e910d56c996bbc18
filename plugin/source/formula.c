// SPDX-License-Identifier: GPL-2.0-only
#include "source/formula.h"

#include "base/util.h"

static size_t first_at_or_after(struct count_span span, uint64_t address)
{
	size_t low = 0, high = span.length;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (span.counts[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct count_span count_span_between(struct count_span span, uint64_t start, uint64_t end)
{
	size_t first = first_at_or_after(span, start), last = first_at_or_after(span, end);

	if (first >= last)
		return (struct count_span){ 0 };
	return (struct count_span){ span.counts + first, last - first };
}

struct instruction_count count_span_at(struct count_span span, uint64_t address)
{
	size_t index = first_at_or_after(span, address);

	if (index < span.length && span.counts[index].address == address)
		return span.counts[index];
	return (struct instruction_count){ .address = address };
}

/* The largest count, because a trace can begin or end in the middle of straight code. */
static uint64_t node_count(const struct term *node, struct count_span span)
{
	uint64_t largest = 0;

	for (size_t i = first_at_or_after(span, node->address);
	     i < span.length && span.counts[i].address - node->address < node->size; i++)
		largest = MAX(largest, span.counts[i].count);
	return largest;
}

static uint64_t edge_count(const struct term *edge, struct count_span span)
{
	struct instruction_count count = count_span_at(span, edge->address);

	if (edge->kind == TERM_FLOW)
		return count.count;
	return edge->kind == TERM_TAKEN ? count.taken : count.not_taken;
}

struct loop_node {
	size_t edge; /* the next term to follow out of it, against the flow */
	enum {
		UNSEEN,
		ON_PATH,
		IN_NO_LOOP
	} state;
};

struct loop_search {
	const struct term *terms;
	size_t count;
	uint64_t *flows; /* by term */
	struct loop_node *nodes;
	uint32_t *path;
	size_t depth;
};

/* Takes the smallest flow off the loop from @head to the path's end, and backs up to @head. */
static uint64_t cancel_loop(struct loop_search *search, uint32_t head)
{
	uint64_t turns = UINT64_MAX;
	size_t start = search->depth;

	do {
		start--;
		turns = MIN(turns, search->flows[search->nodes[search->path[start]].edge]);
	} while (search->path[start] != head);
	for (size_t i = start; i < search->depth; i++) {
		struct loop_node *node = &search->nodes[search->path[i]];

		search->flows[node->edge] -= turns;
		if (i > start)
			node->state = UNSEEN;
	}
	search->depth = start + 1;
	return turns;
}

static void enter_node(struct loop_search *search, uint32_t node)
{
	search->nodes[node].state = ON_PATH;
	search->path[search->depth++] = node;
}

static uint64_t cancel_loops_from(struct loop_search *search, uint32_t root)
{
	uint64_t turns = 0;

	enter_node(search, root);
	while (search->depth) {
		struct loop_node *node = &search->nodes[search->path[search->depth - 1]];
		const struct term *edge = &search->terms[node->edge];

		if (node->edge == search->count || term_is_node(edge)) {
			node->state = IN_NO_LOOP;
			search->depth--;
		} else if (!search->flows[node->edge] || edge->origin == TERM_NO_ORIGIN ||
			   search->nodes[edge->origin].state == IN_NO_LOOP) {
			node->edge++;
		} else if (search->nodes[edge->origin].state == ON_PATH) {
			turns = saturating_add(turns, cancel_loop(search, edge->origin));
		} else {
			enter_node(search, edge->origin);
		}
	}
	return turns;
}

/* Returns the entries of a group, and stores in @flows, unless NULL, what each edge carried. */
static uint64_t count_entries(const struct term *terms, size_t count, struct count_span span,
			      uint64_t *flows)
{
	uint64_t entries = 0, unexplained = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t flow;

		if (term_is_node(&terms[i])) {
			entries = saturating_add(entries, unexplained);
			unexplained = node_count(&terms[i], span);
			continue;
		}
		/* A call may never return: an edge carries no more than arrived. */
		flow = edge_count(&terms[i], span);
		flow = MIN(flow, unexplained);
		unexplained -= flow;
		if (flows)
			flows[i] = flow;
	}
	return saturating_add(entries, unexplained);
}

static uint64_t evaluate_with_loops(const struct term *terms, size_t count, struct count_span span)
{
	g_autofree uint64_t *flows = g_new0(uint64_t, count);
	g_autofree struct loop_node *nodes = g_new0(struct loop_node, count);
	g_autofree uint32_t *path = g_new(uint32_t, count);
	struct loop_search search = { terms, count, flows, nodes, path, 0 };
	uint64_t total = count_entries(terms, count, span, flows);
	uint32_t node_total = 0;

	for (size_t i = 0; i < count; i++)
		if (term_is_node(&terms[i]))
			nodes[node_total++].edge = i + 1;
	for (uint32_t root = 0; root < node_total; root++)
		if (nodes[root].state == UNSEEN)
			total = saturating_add(total, cancel_loops_from(&search, root));
	return total;
}

uint64_t formula_evaluate(const struct term *terms, size_t count, struct count_span span)
{
	uint64_t largest = 0;

	for (size_t first = 0, end; first < count; first = end) {
		bool may_loop = false;
		uint32_t node = 0;
		uint64_t value;

		for (end = first + 1; end < count && terms[end].kind != TERM_GROUP; end++) {
			if (term_is_node(&terms[end]))
				node++;
			else if (terms[end].origin != TERM_NO_ORIGIN && terms[end].origin >= node)
				may_loop = true;
		}
		value = may_loop ? evaluate_with_loops(terms + first, end - first, span)
				 : count_entries(terms + first, end - first, span, NULL);
		largest = MAX(largest, value);
	}
	return largest;
}
