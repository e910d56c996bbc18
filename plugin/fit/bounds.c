// SPDX-License-Identifier: GPL-2.0-only
/*
 * A chain's flow can change only around a cycle of steps that are free. So most chains, which join
 * two strongly connected components of those steps, are fixed. For the rest, a maximum flow around
 * the chain gives how far it can move.
 */
#include "fit/network.h"

/* Past these limits a chain keeps its free bounds, which are wider but still true. */
#define MAX_PATHS 16
#define MAX_VISITS 4096

struct node {
	uint32_t component; /* from 1; 0 until it is known */
	uint32_t next_step; /* for the first search of components */
	uint32_t search;    /* the last that reached it */
	step_t arrival;
};

/* A step inside one component, of a chain that is not fixed. */
struct loose_step {
	step_t step;
	uint32_t target;
};

struct search {
	struct network *network;
	struct node *nodes;
	uint32_t *first_loose; /* for each node, and one more */
	struct loose_step *loose;
	uint32_t *work; /* a stack or a queue of nodes */
	uint32_t number;
	GArray *moves; /* struct move: those to take back */
};

struct move {
	step_t step;
	uint64_t amount;
};

static uint64_t room(const struct network *network, step_t step)
{
	const struct chain *chain = step_chain(network, step);

	return step & 1 ? chain->flow - chain->free.least : chain->free.most - chain->flow;
}

/* Lists the nodes in the order in which a depth-first search leaves them. */
static void order_nodes(struct search *search, uint32_t *order)
{
	const struct network *network = search->network;
	struct node *nodes = search->nodes;

	search->number++;
	for (uint32_t root = 0, depth = 0; root < network->node_count; root++) {
		if (!nodes[root].search++)
			search->work[depth++] = root;
		while (depth) {
			uint32_t node = search->work[depth - 1],
				 at = network->first_step[node] + nodes[node].next_step++;

			if (at == network->first_step[node + 1])
				*order++ = search->work[--depth];
			else if (room(network, network->steps[at]) &&
				 !nodes[step_target(network, network->steps[at])].search++)
				search->work[depth++] = step_target(network, network->steps[at]);
		}
	}
	for (uint32_t node = 0; node < network->node_count; node++)
		nodes[node].search = 0;
}

/* This is Kosaraju's algorithm. */
static void find_components(struct search *search)
{
	const struct network *network = search->network;
	g_autofree uint32_t *order = g_new(uint32_t, network->node_count);
	struct node *nodes = search->nodes;

	order_nodes(search, order);
	for (uint32_t i = network->node_count, depth = 0; i--;) {
		if (nodes[order[i]].component)
			continue;
		nodes[order[i]].component = i + 1;
		search->work[depth++] = order[i];
		while (depth) {
			uint32_t node = search->work[--depth];

			for (uint32_t k = network->first_step[node];
			     k < network->first_step[node + 1]; k++) {
				uint32_t before = step_target(network, network->steps[k]);

				if (!nodes[before].component &&
				    room(network, network->steps[k] ^ 1)) {
					nodes[before].component = i + 1;
					search->work[depth++] = before;
				}
			}
		}
	}
}

/* Most steps are on no cycle, so the searches get a list without them. */
static void list_loose_steps(struct search *search)
{
	const struct network *network = search->network;
	uint32_t count = 0;

	for (uint32_t node = 0; node < network->node_count; node++) {
		for (uint32_t i = network->first_step[node]; i < network->first_step[node + 1];
		     i++) {
			step_t step = network->steps[i];
			const struct chain *chain = step_chain(network, step);

			if (chain->free.least < chain->free.most &&
			    search->nodes[chain->from].component ==
				    search->nodes[chain->to].component)
				search->loose[count++] =
					(struct loose_step){ step, step_target(network, step) };
		}
		search->first_loose[node + 1] = count;
	}
}

enum outcome {
	PATH_FOUND,
	PATH_NONE,
	PATH_TOO_FAR
};

/* Seeks a path that closes a cycle with @closing. */
static enum outcome find_path(struct search *search, step_t closing)
{
	const struct network *network = search->network;
	uint32_t start = step_target(network, closing), goal = step_target(network, closing ^ 1);
	struct node *nodes = search->nodes;
	size_t queued = 1, visits = 0;

	*search->work = start;
	nodes[start].search = ++search->number;
	nodes[start].arrival = NO_STEP;
	for (size_t done = 0; done < queued && nodes[goal].search != search->number; done++) {
		uint32_t node = search->work[done];

		for (uint32_t i = search->first_loose[node]; i < search->first_loose[node + 1];
		     i++) {
			const struct loose_step loose = search->loose[i];
			struct node *next = &nodes[loose.target];

			if (++visits > MAX_VISITS)
				return PATH_TOO_FAR;
			if (next->search == search->number || loose.step >> 1 == closing >> 1 ||
			    !room(network, loose.step))
				continue;
			next->search = search->number;
			next->arrival = loose.step;
			search->work[queued++] = loose.target;
			if (loose.target == goal)
				break;
		}
	}
	return nodes[goal].search == search->number ? PATH_FOUND : PATH_NONE;
}

static void move(const struct network *network, step_t step, uint64_t amount)
{
	step_chain(network, step)->flow += step & 1 ? -amount : amount;
}

/* The step by which the last search came to where @step starts. */
static step_t step_before(const struct search *search, step_t step)
{
	return search->nodes[step_target(search->network, step ^ 1)].arrival;
}

/* How far the flow can move along @closing. */
static uint64_t reach_of(struct search *search, step_t closing)
{
	const struct network *network = search->network;
	uint64_t wanted = room(network, closing), moved = 0;
	enum outcome outcome = PATH_FOUND;

	for (int paths = 0; moved < wanted && outcome == PATH_FOUND; paths++) {
		uint64_t amount = wanted - moved;

		outcome = paths < MAX_PATHS ? find_path(search, closing) : PATH_TOO_FAR;
		if (outcome != PATH_FOUND)
			break;
		for (step_t step = step_before(search, closing); step != NO_STEP;
		     step = step_before(search, step))
			amount = MIN(amount, room(network, step));
		for (step_t step = step_before(search, closing); step != NO_STEP;
		     step = step_before(search, step)) {
			move(network, step, amount);
			g_array_append_val(search->moves, ((struct move){ step, amount }));
		}
		moved += amount;
	}
	FOR_EACH(struct move, made, search->moves)
		move(network, made->step ^ 1, made->amount);
	g_array_set_size(search->moves, 0);
	return outcome == PATH_TOO_FAR ? wanted : moved;
}

void network_find_bounds(struct network *network)
{
	g_autofree struct node *nodes = g_new0(struct node, network->node_count);
	g_autofree uint32_t *work = g_new(uint32_t, network->node_count);
	g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct move));
	g_autofree uint32_t *first_loose = g_new0(uint32_t, network->node_count + 1);
	g_autofree struct loose_step *loose =
		g_new(struct loose_step, 2 * (size_t)network->chain_count);
	struct search search = { network, nodes, first_loose, loose, work, 0, moves };

	find_components(&search);
	list_loose_steps(&search);
	for (uint32_t i = 0; i < network->chain_count; i++) {
		struct chain *chain = &network->chains[i];

		chain->result = (struct bounds){ chain->flow, chain->flow };
		if (nodes[chain->from].component != nodes[chain->to].component)
			continue;
		chain->result.least -= reach_of(&search, STEP(i, true));
		chain->result.most += reach_of(&search, STEP(i, false));
	}
}
