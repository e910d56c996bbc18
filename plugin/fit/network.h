/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_FIT_NETWORK_H
#define PTCOV_FIT_NETWORK_H

/* The graph as it is solved: each row of arcs without a fork is one chain. */

#include "fit/fit.h"

struct observation {
	uint32_t arc;
	struct weight weight;
	struct bounds seen;
};

struct chain {
	uint32_t from, to;
	uint32_t first_observation, observation_count;
	uint64_t capacity;
	uint64_t flow;
	enum fit_witness witness;
	struct bounds free;	   /* what the flow may be, as far as this chain alone goes */
	struct bounds result;	   /* and with all the others */
	struct bounds nearly_free; /* as free, if it may cost up to the margin */
};

/* A chain, followed forwards or backwards. */
typedef uint32_t step_t;

#define STEP(chain, is_backward) ((chain) << 1 | (is_backward))
#define NO_STEP UINT32_MAX

struct network {
	uint32_t node_count, chain_count;
	uint8_t margin;
	struct chain *chains;
	const struct observation *observations;
	uint32_t *first_step; /* for each node, and one more */
	step_t *steps;	      /* those out of each node */
};

static inline struct chain *step_chain(const struct network *network, step_t step)
{
	return &network->chains[step >> 1];
}

static inline uint32_t step_target(const struct network *network, step_t step)
{
	return step & 1 ? step_chain(network, step)->from : step_chain(network, step)->to;
}

/* Sets each chain's flow to that of a cheapest circulation, and its free bounds. May give up. */
bool network_minimize_cost(struct network *network);

/* Sets each chain's result, from the flows and the free bounds. */
void network_find_bounds(struct network *network);

#endif /* PTCOV_FIT_NETWORK_H */
