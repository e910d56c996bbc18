/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_FIT_FIT_H
#define PTCOV_FIT_FIT_H

/*
 * This folder fits a flow to observations, and knows nothing of programs. In goes a directed graph
 * in which some arcs were observed to carry some amount. The observations may contradict each
 * other, so each has a cost for every unit by which the flow falls short of it or exceeds it. Out
 * comes, for each arc, the range of what it carries over all the cheapest circulations.
 *
 * That is a minimum-cost flow with convex costs. It is solved in integers by successive shortest
 * paths (Ahuja, Magnanti and Orlin, "Network Flows", 14.4), so the result is exact and repeatable.
 */

#include "base/array.h"
#include "base/util.h"

#include <stdbool.h>

#define UNBOUNDED UINT64_MAX

struct bounds {
	uint64_t least, most;
};

static inline struct bounds bounds_add(struct bounds a, struct bounds b)
{
	return (struct bounds){ saturating_add(a.least, b.least), saturating_add(a.most, b.most) };
}

/* What it costs to put a unit less, or a unit more, on an arc than was observed. */
struct weight {
	uint8_t below, above;
	/* If the fit overrules it all the same, whatever depends on that stays open. */
	bool is_firm;
};

struct fit;

struct fit *fit_new(void);
void fit_free(struct fit *fit);
DEFINE_AUTO(fit, fit_free)

/* Empties @fit for another graph, and keeps its memory. */
void fit_reset(struct fit *fit);

/* Adds @count nodes, and returns the first. They are numbered from 0, as the arcs are. */
uint32_t fit_add_nodes(struct fit *fit, uint32_t count);
uint32_t fit_add_arc(struct fit *fit, uint32_t from, uint32_t to, uint64_t capacity);

/* Says that @arc carried an amount within @seen. */
void fit_observe(struct fit *fit, uint32_t arc, struct bounds seen, struct weight weight);

/*
 * Solves; more may be observed afterwards, for another round. A graph that would take more than
 * nearly linear time is given up on, and its arcs are then only bounded by their capacities.
 *
 * That an arc carries anything must be firm: if it can be emptied by steps that each cost no more
 * than @margin a unit, its lower bound is 0.
 */
void fit_solve(struct fit *fit, uint8_t margin);
struct bounds fit_bounds(const struct fit *fit, uint32_t arc);

/* What the observations say, on their own, of whether an arc carries anything. The last prevails.
 */
enum fit_witness {
	WITNESS_NONE,
	WITNESS_EMPTY,
	WITNESS_FLOW,
};

/* After solving, this tells it for @arc and those that lie in a row with it. */
enum fit_witness fit_witness(const struct fit *fit, uint32_t arc);

#endif /* PTCOV_FIT_FIT_H */
