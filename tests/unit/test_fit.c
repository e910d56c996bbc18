// SPDX-License-Identifier: GPL-2.0-only
/* The solver, against a search through every circulation of a small graph. */
#include "fit/fit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define GRAPHS 1500
#define MAX_NODES 5
#define MAX_ARCS 7
#define MAX_OBSERVATIONS 9
#define MAX_FLOW 3

struct problem {
	uint32_t node_count, arc_count, observation_count;
	struct {
		uint32_t from, to, capacity;
	} arcs[MAX_ARCS];
	struct {
		uint32_t arc;
		struct bounds seen;
		struct weight weight;
	} observations[MAX_OBSERVATIONS];
};

struct enumeration {
	const struct problem *problem;
	uint64_t flows[MAX_ARCS];
	int64_t excess[MAX_NODES];
	uint64_t least_cost;
	struct bounds ranges[MAX_ARCS]; /* over the circulations of that cost */
};

/* It may have loops, parallel arcs, rings without a fork and nodes without an arc. */
static struct problem random_problem(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct problem problem = { 0 };

	problem.node_count = g_rand_int_range(random, 1, MAX_NODES + 1);
	problem.arc_count = g_rand_int_range(random, 1, MAX_ARCS + 1);
	problem.observation_count = g_rand_int_range(random, 0, MAX_OBSERVATIONS + 1);
	for (uint32_t i = 0; i < problem.arc_count; i++) {
		problem.arcs[i].from =
			i && g_rand_boolean(random)
				? problem.arcs[i - 1].to
				: (uint32_t)g_rand_int_range(random, 0, problem.node_count);
		problem.arcs[i].to = g_rand_int_range(random, 0, problem.node_count);
		problem.arcs[i].capacity = g_rand_int_range(random, 0, 3 * MAX_FLOW);
		problem.arcs[i].capacity = MIN(problem.arcs[i].capacity, MAX_FLOW);
	}
	for (uint32_t i = 0; i < problem.observation_count; i++) {
		uint64_t least = g_rand_int_range(random, 0, MAX_FLOW + 1);

		problem.observations[i].arc = g_rand_int_range(random, 0, problem.arc_count);
		problem.observations[i].seen =
			(struct bounds){ least, least + g_rand_boolean(random) };
		problem.observations[i].weight.below = g_rand_int_range(random, 0, 4);
		problem.observations[i].weight.above = g_rand_int_range(random, 0, 4);
	}
	return problem;
}

static uint64_t cost_of(const struct problem *problem, const uint64_t *flows)
{
	uint64_t cost = 0;

	for (uint32_t i = 0; i < problem->observation_count; i++) {
		uint64_t flow = flows[problem->observations[i].arc];
		struct bounds seen = problem->observations[i].seen;

		if (flow < seen.least)
			cost += (seen.least - flow) * problem->observations[i].weight.below;
		if (flow > seen.most)
			cost += (flow - seen.most) * problem->observations[i].weight.above;
	}
	return cost;
}

static void consider(struct enumeration *all)
{
	uint64_t cost;

	for (uint32_t node = 0; node < all->problem->node_count; node++)
		if (all->excess[node])
			return;
	cost = cost_of(all->problem, all->flows);
	if (cost > all->least_cost)
		return;
	for (uint32_t i = 0; i < all->problem->arc_count; i++) {
		if (cost < all->least_cost)
			all->ranges[i] = (struct bounds){ UNBOUNDED, 0 };
		all->ranges[i].least = MIN(all->ranges[i].least, all->flows[i]);
		all->ranges[i].most = MAX(all->ranges[i].most, all->flows[i]);
	}
	all->least_cost = cost;
}

static void enumerate(struct enumeration *all, uint32_t arc)
{
	if (arc == all->problem->arc_count) {
		consider(all);
		return;
	}
	for (int64_t flow = 0; flow <= all->problem->arcs[arc].capacity; flow++) {
		all->flows[arc] = flow;
		all->excess[all->problem->arcs[arc].from] -= flow;
		all->excess[all->problem->arcs[arc].to] += flow;
		enumerate(all, arc + 1);
		all->excess[all->problem->arcs[arc].from] += flow;
		all->excess[all->problem->arcs[arc].to] -= flow;
	}
}

static void pose(struct fit *fit, const struct problem *problem, uint64_t scale, bool is_firm)
{
	fit_reset(fit);
	fit_add_nodes(fit, problem->node_count);
	for (uint32_t i = 0; i < problem->arc_count; i++)
		fit_add_arc(fit, problem->arcs[i].from, problem->arcs[i].to,
			    scale * problem->arcs[i].capacity);
	for (uint32_t i = 0; i < problem->observation_count; i++) {
		struct bounds seen = problem->observations[i].seen;
		struct weight weight = problem->observations[i].weight;

		weight.is_firm = is_firm;
		fit_observe(fit, problem->observations[i].arc,
			    (struct bounds){ scale * seen.least, scale * seen.most }, weight);
	}
}

/* If every count is multiplied, so are the ranges. The last factor brings them close to 2^64. */
static void test_ranges_are_those_of_the_cheapest_circulations(void **state G_GNUC_UNUSED)
{
	static const uint64_t scales[] = { 1, (UINT64_C(1) << 32) + 1,
					   UINT64_MAX / (MAX_FLOW + 1) };
	AUTO(fit) fit = fit_new();

	for (uint32_t seed = 0; seed < GRAPHS; seed++) {
		struct problem problem = random_problem(seed);
		struct enumeration all = { .problem = &problem, .least_cost = UINT64_MAX };

		enumerate(&all, 0);
		for (size_t k = 0; k < G_N_ELEMENTS(scales); k++) {
			pose(fit, &problem, scales[k], false);
			fit_solve(fit, 0);
			for (uint32_t i = 0; i < problem.arc_count; i++)
				if (fit_bounds(fit, i).least != scales[k] * all.ranges[i].least ||
				    fit_bounds(fit, i).most != scales[k] * all.ranges[i].most)
					fail_msg("seed %u, scale %zu, arc %u", seed, k, i);
		}
	}
}

static void test_firm_observations_and_a_margin_only_widen_ranges(void **state G_GNUC_UNUSED)
{
	AUTO(fit) fit = fit_new();

	for (uint32_t seed = GRAPHS; seed < 2 * GRAPHS; seed++) {
		struct problem problem = random_problem(seed);
		struct enumeration all = { .problem = &problem, .least_cost = UINT64_MAX };

		enumerate(&all, 0);
		pose(fit, &problem, 1, seed & 1);
		fit_solve(fit, seed % 3);
		for (uint32_t i = 0; i < problem.arc_count; i++)
			if (fit_bounds(fit, i).least > all.ranges[i].least ||
			    fit_bounds(fit, i).most < all.ranges[i].most ||
			    fit_bounds(fit, i).most > problem.arcs[i].capacity)
				fail_msg("seed %u, arc %u", seed, i);
	}
}

/* "if (...) return;" and the code after it. The arm has no observation unless a case gives one. */
static const struct early_return {
	const char *name;
	uint64_t entries, after;
	struct weight weight_after, weight_of_zero_in_arm;
	uint8_t margin;
	struct bounds arm;
} early_returns[] = {
	{ "equal counts leave 0 for the arm", 10, 10, { 5, 5, false }, { 0 }, 0, { 0, 0 } },
	{ "the arm has the difference", 10, 7, { 5, 5, false }, { 0 }, 0, { 3, 3 } },
	{ "so it has near 2^64",
	  UINT64_MAX - 1,
	  UINT64_MAX - 4,
	  { 5, 5, false },
	  { 0 },
	  0,
	  { 3, 3 } },
	{ "without evidence it is open", 10, 7, { 0 }, { 0 }, 0, { 0, 10 } },
	{ "a weaker observation is overruled",
	  10,
	  7,
	  { 5, 5, false },
	  { 2, 2, false },
	  0,
	  { 3, 3 } },
	{ "evidence within the margin proves no flow", 10, 7, { 1, 1, false }, { 0 }, 1, { 0, 3 } },
	{ "evidence beyond it does", 10, 7, { 5, 5, false }, { 0 }, 1, { 3, 3 } },
};

static void test_early_return(void **state)
{
	const struct early_return *c = *state;
	AUTO(fit) fit = fit_new();
	uint32_t outside = fit_add_nodes(fit, 1), test = fit_add_nodes(fit, 1);
	uint32_t entry = fit_add_arc(fit, outside, test, UNBOUNDED);
	uint32_t arm = fit_add_arc(fit, test, outside, UNBOUNDED);
	uint32_t after = fit_add_arc(fit, test, outside, UNBOUNDED);

	fit_observe(fit, entry, (struct bounds){ c->entries, c->entries },
		    (struct weight){ 100, 100, false });
	fit_observe(fit, after, (struct bounds){ c->after, c->after }, c->weight_after);
	fit_observe(fit, arm, (struct bounds){ 0, 0 }, c->weight_of_zero_in_arm);
	fit_solve(fit, c->margin);
	assert_int_equal(fit_bounds(fit, arm).least, c->arm.least);
	assert_int_equal(fit_bounds(fit, arm).most, c->arm.most);
	assert_int_equal(fit_witness(fit, entry), WITNESS_FLOW);
	assert_int_equal(fit_witness(fit, arm),
			 c->weight_of_zero_in_arm.above ? WITNESS_EMPTY : WITNESS_NONE);
}

/* Two observations of one ring disagree. */
static void test_an_overruled_firm_observation_leaves_the_count_open(void **state G_GNUC_UNUSED)
{
	AUTO(fit) fit = fit_new();
	uint32_t node = fit_add_nodes(fit, 1), arc = fit_add_arc(fit, node, node, UNBOUNDED);

	fit_observe(fit, arc, (struct bounds){ 9, 9 }, (struct weight){ 5, 5, false });
	fit_observe(fit, arc, (struct bounds){ 4, 4 }, (struct weight){ 2, 2, true });
	fit_solve(fit, 0);
	assert_int_equal(fit_bounds(fit, arc).least, 4);
	assert_int_equal(fit_bounds(fit, arc).most, 9);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(early_returns) + 3] = {
		[G_N_ELEMENTS(early_returns)] =
			cmocka_unit_test(test_ranges_are_those_of_the_cheapest_circulations),
		cmocka_unit_test(test_firm_observations_and_a_margin_only_widen_ranges),
		cmocka_unit_test(test_an_overruled_firm_observation_leaves_the_count_open),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(early_returns); i++)
		tests[i] = (struct CMUnitTest){ .name = early_returns[i].name,
						.test_func = test_early_return,
						.initial_state = (void *)&early_returns[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
