// SPDX-License-Identifier: GPL-2.0-only
#include "fit/network.h"

#define NO_CHAIN UINT32_MAX

struct arc {
	uint32_t from, to;
	uint64_t capacity;
	uint32_t chain;
};

struct node {
	uint32_t ins, outs;
	uint32_t out;  /* an arc */
	uint32_t fork; /* one more than its number in the network, or 0 inside a chain */
};

struct fit {
	uint32_t node_count;
	GArray *arcs;	      /* struct arc */
	GArray *observations; /* struct observation */
	GArray *chains;	      /* struct chain */
};

struct fit *fit_new(void)
{
	struct fit *fit = g_new0(struct fit, 1);

	fit->arcs = g_array_new(FALSE, FALSE, sizeof(struct arc));
	fit->observations = g_array_new(FALSE, FALSE, sizeof(struct observation));
	fit->chains = g_array_new(FALSE, FALSE, sizeof(struct chain));
	return fit;
}

void fit_free(struct fit *fit)
{
	g_array_unref(fit->arcs);
	g_array_unref(fit->observations);
	g_array_unref(fit->chains);
	g_free(fit);
}

void fit_reset(struct fit *fit)
{
	fit->node_count = 0;
	g_array_set_size(fit->arcs, 0);
	g_array_set_size(fit->observations, 0);
}

uint32_t fit_add_nodes(struct fit *fit, uint32_t count)
{
	fit->node_count += count;
	return fit->node_count - count;
}

uint32_t fit_add_arc(struct fit *fit, uint32_t from, uint32_t to, uint64_t capacity)
{
	g_array_append_val(fit->arcs, ((struct arc){ from, to, capacity, NO_CHAIN }));
	return fit->arcs->len - 1;
}

void fit_observe(struct fit *fit, uint32_t arc, struct bounds seen, struct weight weight)
{
	if (weight.below || weight.above)
		g_array_append_val(fit->observations, ((struct observation){ arc, weight, seen }));
}

static uint32_t fork_number(struct network *network, struct node *node)
{
	node->fork = node->fork ?: ++network->node_count;
	return node->fork - 1;
}

static bool is_inside_chain(const struct node *node)
{
	return node->ins == 1 && node->outs == 1 && !node->fork;
}

static void add_chain(struct fit *fit, struct network *network, struct node *nodes, struct arc *arc)
{
	struct chain chain = { .from = fork_number(network, &nodes[arc->from]),
			       .capacity = UNBOUNDED };

	for (;; arc = &g_array_index(fit->arcs, struct arc, nodes[arc->to].out)) {
		arc->chain = fit->chains->len;
		chain.capacity = MIN(chain.capacity, arc->capacity);
		if (!is_inside_chain(&nodes[arc->to]))
			break;
	}
	chain.to = fork_number(network, &nodes[arc->to]);
	g_array_append_val(fit->chains, chain);
}

static void make_chains(struct fit *fit, struct network *network)
{
	g_autofree struct node *nodes = g_new0(struct node, fit->node_count);

	g_array_set_size(fit->chains, 0);
	FOR_EACH(struct arc, arc, fit->arcs) {
		nodes[arc->to].ins++;
		nodes[arc->from].outs++;
		nodes[arc->from].out = arc - (struct arc *)fit->arcs->data;
		arc->chain = NO_CHAIN;
	}
	FOR_EACH(struct arc, arc, fit->arcs)
		if (!is_inside_chain(&nodes[arc->from]))
			add_chain(fit, network, nodes, arc);
	/* What is left are rings without a fork. */
	FOR_EACH(struct arc, arc, fit->arcs)
		if (arc->chain == NO_CHAIN)
			add_chain(fit, network, nodes, arc);
	network->chains = (struct chain *)fit->chains->data;
	network->chain_count = fit->chains->len;
}

static enum fit_witness witness_of(const struct observation *observation)
{
	if (!observation->weight.below)
		return WITNESS_NONE;
	if (observation->seen.least)
		return WITNESS_FLOW;
	return !observation->seen.most && observation->weight.above ? WITNESS_EMPTY : WITNESS_NONE;
}

/* Returns a new array of the observations, in the order of their chains. */
static struct observation *group_observations(const struct fit *fit, struct network *network)
{
	struct observation *grouped = g_new(struct observation, fit->observations->len);
	const struct arc *arcs = (const void *)fit->arcs->data;
	uint32_t end = 0;

	FOR_EACH(const struct observation, observation, fit->observations) {
		struct chain *chain = &network->chains[arcs[observation->arc].chain];

		chain->observation_count++;
		chain->witness = MAX(chain->witness, witness_of(observation));
	}
	FOR_EACH(struct chain, chain, fit->chains)
		chain->first_observation = end += chain->observation_count;
	FOR_EACH(const struct observation, observation, fit->observations)
		grouped[--network->chains[arcs[observation->arc].chain].first_observation] =
			*observation;
	return grouped;
}

static void list_steps(struct network *network)
{
	uint32_t *first = network->first_step = g_new0(uint32_t, network->node_count + 1);

	network->steps = g_new(step_t, 2 * (size_t)network->chain_count);
	for (uint32_t i = 0; i < network->chain_count; i++) {
		first[network->chains[i].from]++;
		first[network->chains[i].to]++;
	}
	for (uint32_t node = 1; node <= network->node_count; node++)
		first[node] += first[node - 1];
	for (uint32_t i = network->chain_count; i--;) {
		network->steps[--first[network->chains[i].from]] = STEP(i, false);
		network->steps[--first[network->chains[i].to]] = STEP(i, true);
	}
}

/* Where firm observations disagree with the fit, the truth may lie with either side. */
static void widen_disputed(struct network *network)
{
	for (struct chain *chain = network->chains; chain < network->chains + network->chain_count;
	     chain++) {
		for (uint32_t i = 0; i < chain->observation_count; i++) {
			const struct observation *observation =
				&network->observations[chain->first_observation + i];

			if (!observation->weight.is_firm)
				continue;
			if (observation->weight.above)
				chain->free.least = MIN(chain->free.least, observation->seen.most);
			if (observation->weight.below)
				chain->free.most =
					MAX(chain->free.most,
					    MIN(observation->seen.least, chain->capacity));
		}
	}
}

static void withhold_narrow_results(struct network *network)
{
	g_autofree struct bounds *results = g_new(struct bounds, network->chain_count);

	for (uint32_t i = 0; i < network->chain_count; i++) {
		struct chain *chain = &network->chains[i];

		results[i] = chain->result;
		chain->free.least = MIN(chain->free.least, chain->nearly_free.least);
		chain->free.most = MAX(chain->free.most, chain->nearly_free.most);
	}
	network_find_bounds(network);
	for (uint32_t i = 0; i < network->chain_count; i++) {
		results[i].least = network->chains[i].result.least ? results[i].least : 0;
		network->chains[i].result = results[i];
	}
}

void fit_solve(struct fit *fit, uint8_t margin)
{
	g_autofree struct observation *observations = NULL;
	struct network network = { .margin = margin };

	make_chains(fit, &network);
	network.observations = observations = group_observations(fit, &network);
	list_steps(&network);
	if (network_minimize_cost(&network)) {
		widen_disputed(&network);
		network_find_bounds(&network);
		if (margin)
			withhold_narrow_results(&network);
	} else {
		FOR_EACH(struct chain, chain, fit->chains)
			chain->result = (struct bounds){ 0, chain->capacity };
	}
	g_free(network.first_step);
	g_free(network.steps);
}

static const struct chain *chain_of(const struct fit *fit, uint32_t arc)
{
	return &g_array_index(fit->chains, struct chain,
			      g_array_index(fit->arcs, struct arc, arc).chain);
}

struct bounds fit_bounds(const struct fit *fit, uint32_t arc)
{
	return chain_of(fit, arc)->result;
}

enum fit_witness fit_witness(const struct fit *fit, uint32_t arc)
{
	return chain_of(fit, arc)->witness;
}
