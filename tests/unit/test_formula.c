// SPDX-License-Identifier: GPL-2.0-only
#include "source/formula.h"

#include <setjmp.h>

#include <cmocka.h>

#define GROUP(at)                                                                                  \
	{                                                                                          \
		.address = (at), .size = 1, .kind = TERM_GROUP                                     \
	}
#define NODE(at)                                                                                   \
	{                                                                                          \
		.address = (at), .size = 1, .kind = TERM_NODE                                      \
	}
#define EDGE(how, at, from)                                                                        \
	{                                                                                          \
		.address = (at), .origin = (from), .kind = TERM_##how                              \
	}

/* Both lists end with address 0. */
static const struct formula_case {
	const char *name;
	struct term terms[9];
	struct instruction_count counts[5];
	uint64_t value;
} cases[] = {
	{ "nodes add up", { GROUP(1), NODE(2) }, { { 1, 3, 0, 0, 1 }, { 2, 4, 0, 0, 1 } }, 7 },
	{ "the largest group counts",
	  { GROUP(1), GROUP(2) },
	  { { 1, 3, 0, 0, 1 }, { 2, 4, 0, 0, 1 } },
	  4 },
	{ "a trace may begin inside a node",
	  { { .address = 1, .size = 3, .kind = TERM_GROUP } },
	  { { 3, 2, 0, 0, 1 }, { 4, 9, 0, 0, 1 } },
	  2 },
	{ "an edge within the line is no entry",
	  { GROUP(1), NODE(2), EDGE(NOT_TAKEN, 1, 0) },
	  { { 1, 10, 6, 4, 1 }, { 2, 5, 0, 0, 1 } },
	  11 },
	{ "a call that does not return takes nothing away",
	  { GROUP(1), NODE(2), EDGE(FLOW, 1, 0) },
	  { { 1, 3, 0, 0, 1 }, { 2, 1, 0, 0, 1 } },
	  3 },
	{ "each turn of a loop counts", { GROUP(1), EDGE(TAKEN, 1, 0) }, { { 1, 8, 6, 2, 1 } }, 8 },
	{ "a jump back to a function's start is no call",
	  { GROUP(1), EDGE(TAKEN, 1, TERM_NO_ORIGIN) },
	  { { 1, 8, 6, 2, 1 } },
	  2 },
	/* One entry, 3 turns of the outer loop and 12 of the inner. */
	{ "nested loops both count",
	  { GROUP(1), EDGE(NOT_TAKEN, 2, 1), NODE(2), EDGE(NOT_TAKEN, 1, 0), EDGE(FLOW, 3, 2),
	    NODE(3), EDGE(TAKEN, 2, 1) },
	  { { 1, 4, 1, 3, 1 }, { 2, 15, 12, 3, 1 }, { 3, 12, 0, 0, 1 } },
	  16 },
	{ "sums saturate",
	  { GROUP(1), NODE(2) },
	  { { 1, UINT64_MAX, 0, 0, 1 }, { 2, 4, 0, 0, 1 } },
	  UINT64_MAX },
};

static void test_formula(void **state)
{
	const struct formula_case *c = *state;
	struct count_span span = { c->counts, 0 };
	size_t terms = 0;

	while (c->terms[terms].address)
		terms++;
	while (c->counts[span.length].address)
		span.length++;
	assert_int_equal(formula_evaluate(c->terms, terms, span), c->value);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = test_formula,
						.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
