// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each chain starts with the flow that is cheapest for itself, which leaves nodes with too much or
 * too little. The excess then moves along the cheapest paths, which Dijkstra's search finds with
 * the help of a potential at each node.
 */
#include "fit/network.h"

/* The work that each chain pays for. Real functions need a twentieth of it. */
#define STEPS_PER_CHAIN 20000

struct node {
	__int128 excess;
	int64_t potential, distance;
	step_t arrival;
	uint32_t search; /* the last that reached it */
	bool is_settled;
};

/* The cost of each further unit in one direction, and for how many units that holds. */
struct slope {
	int64_t cost;
	uint64_t length;
};

struct queued {
	int64_t distance;
	uint32_t serial; /* of equally cheap paths the shortest comes first */
	uint32_t node;
};

struct search {
	struct network *network;
	struct node *nodes;
	struct slope *slopes; /* by step */
	GArray *heap;	      /* struct queued */
	GArray *settled;      /* uint32_t */
	uint32_t number, serial;
	int64_t budget;
};

static void measure_slopes(struct search *search, uint32_t index)
{
	const struct chain *chain = &search->network->chains[index];
	struct slope up = { 0, chain->capacity - chain->flow }, down = { 0, chain->flow };

	for (uint32_t i = 0; i < chain->observation_count; i++) {
		const struct observation *observation =
			&search->network->observations[chain->first_observation + i];
		uint64_t corners[] = { observation->seen.least, observation->seen.most };
		uint8_t weights[] = { observation->weight.below, observation->weight.above };

		up.cost += (chain->flow >= corners[1]) * weights[1] -
			   (chain->flow < corners[0]) * weights[0];
		down.cost += (chain->flow <= corners[0]) * weights[0] -
			     (chain->flow > corners[1]) * weights[1];
		for (int k = 0; k < 2; k++) {
			if (weights[k] && corners[k] > chain->flow)
				up.length = MIN(up.length, corners[k] - chain->flow);
			if (weights[k] && corners[k] < chain->flow)
				down.length = MIN(down.length, chain->flow - corners[k]);
		}
	}
	search->slopes[STEP(index, false)] = up;
	search->slopes[STEP(index, true)] = down;
	search->budget -= chain->observation_count;
}

static void move_flow(struct search *search, step_t step, uint64_t amount)
{
	struct chain *chain = step_chain(search->network, step);

	chain->flow += step & 1 ? -amount : amount;
	search->nodes[step_target(search->network, step)].excess += amount;
	search->nodes[step_target(search->network, step ^ 1)].excess -= amount;
	measure_slopes(search, step >> 1);
}

static int64_t reduced_cost(const struct search *search, step_t step)
{
	return search->slopes[step].cost +
	       search->nodes[step_target(search->network, step ^ 1)].potential -
	       search->nodes[step_target(search->network, step)].potential;
}

static bool comes_first(const struct queued *a, const struct queued *b)
{
	return a->distance < b->distance || (a->distance == b->distance && a->serial < b->serial);
}

static void heap_push(GArray *array, struct queued entry)
{
	size_t at = array->len;
	struct queued *heap = (struct queued *)g_array_set_size(array, at + 1)->data;

	for (; at && comes_first(&entry, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = entry;
}

static struct queued heap_pop(GArray *array)
{
	struct queued *heap = (struct queued *)array->data, top = *heap,
		      last = heap[array->len - 1];
	size_t at = 0, size = array->len - 1;

	for (size_t child; (child = 2 * at + 1) < size; at = child) {
		child += child + 1 < size && comes_first(&heap[child + 1], &heap[child]);
		if (!comes_first(&heap[child], &last))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	g_array_set_size(array, size);
	return top;
}

static void reach(struct search *search, uint32_t index, int64_t distance, step_t arrival)
{
	struct node *node = &search->nodes[index];

	if (node->search == search->number && node->distance <= distance)
		return;
	node->search = search->number;
	node->distance = distance;
	node->arrival = arrival;
	node->is_settled = false;
	heap_push(search->heap, (struct queued){ distance, search->serial++, index });
}

/* Returns the nearest node that lacks flow. There is one, since all flow can be taken back. */
static uint32_t find_deficit(struct search *search, uint32_t start)
{
	const struct network *network = search->network;
	struct queued next;

	search->number++;
	search->serial = 0;
	g_array_set_size(search->heap, 0);
	g_array_set_size(search->settled, 0);
	reach(search, start, 0, NO_STEP);
	while (next = heap_pop(search->heap), search->nodes[next.node].excess >= 0) {
		if (search->nodes[next.node].is_settled)
			continue;
		search->nodes[next.node].is_settled = true;
		g_array_append_val(search->settled, next.node);
		for (uint32_t i = network->first_step[next.node];
		     i < network->first_step[next.node + 1]; i++) {
			step_t step = network->steps[i];

			if (search->slopes[step].length)
				reach(search, step_target(network, step),
				      next.distance + reduced_cost(search, step), step);
			search->budget--;
		}
	}
	FOR_EACH(uint32_t, node, search->settled)
		search->nodes[*node].potential += search->nodes[*node].distance - next.distance;
	return next.node;
}

static step_t step_before(const struct search *search, step_t step)
{
	return search->nodes[step_target(search->network, step ^ 1)].arrival;
}

static void move_excess(struct search *search, uint32_t start)
{
	const struct node *end = &search->nodes[find_deficit(search, start)];
	__int128 amount = MIN(search->nodes[start].excess, -end->excess);

	for (step_t step = end->arrival; step != NO_STEP; step = step_before(search, step))
		amount = MIN(amount, search->slopes[step].length);
	for (step_t step = end->arrival; step != NO_STEP; step = step_before(search, step))
		move_flow(search, step, amount);
}

/* The cheapest circulations are those that change only the flows whose reduced cost is 0. */
static void find_free_bounds(const struct search *search)
{
	for (uint32_t i = 0; i < search->network->chain_count; i++) {
		struct chain *chain = &search->network->chains[i];

		chain->nearly_free = chain->free = (struct bounds){ chain->flow, chain->flow };
		if (reduced_cost(search, STEP(i, false)) <= search->network->margin)
			chain->nearly_free.most += search->slopes[STEP(i, false)].length;
		if (reduced_cost(search, STEP(i, true)) <= search->network->margin)
			chain->nearly_free.least -= search->slopes[STEP(i, true)].length;
		if (!reduced_cost(search, STEP(i, false)))
			chain->free.most += search->slopes[STEP(i, false)].length;
		if (!reduced_cost(search, STEP(i, true)))
			chain->free.least -= search->slopes[STEP(i, true)].length;
	}
}

bool network_minimize_cost(struct network *network)
{
	g_autofree struct node *nodes = g_new0(struct node, network->node_count);
	g_autofree struct slope *slopes = g_new(struct slope, 2 * (size_t)network->chain_count);
	g_autoptr(GArray) heap = g_array_new(FALSE, FALSE, sizeof(struct queued));
	g_autoptr(GArray) settled = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct search search = { network, nodes, slopes, heap, settled, 0, 0, 0 };

	for (uint32_t i = 0; i < network->chain_count; i++)
		search.budget +=
			STEPS_PER_CHAIN * (1 + (int64_t)network->chains[i].observation_count / 4);
	for (uint32_t i = 0; i < network->chain_count; i++) {
		const struct slope *up = &slopes[STEP(i, false)];

		for (measure_slopes(&search, i); up->cost < 0 && up->length && search.budget > 0;)
			move_flow(&search, STEP(i, false), up->length);
	}
	for (uint32_t node = 0; node < network->node_count; node++)
		while (nodes[node].excess > 0 && search.budget > 0)
			move_excess(&search, node);
	find_free_bounds(&search);
	return search.budget > 0;
}
