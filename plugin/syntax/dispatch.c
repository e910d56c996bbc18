// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/dispatch.h"

/* Anything larger is not taken for a dispatch. */
#define MAX_ROW 64
#define MAX_CASES 1024
/* With more cases of unknown value, a wrong reading of the machine code would go unnoticed. */
#define KNOWN_CASES_PER_UNKNOWN 4

static bool list_cases(struct dispatch *dispatch, uint32_t first)
{
	GArray *known = dispatch->conditions, *unknown = dispatch->unknown_cases;

	for (uint32_t i = first; i != NO_CONDITION;
	     i = flow_condition(dispatch->graph, i)->next[1]) {
		const struct comparison *comparison =
			&flow_condition(dispatch->graph, i)->comparison;

		if (known->len + unknown->len == MAX_CASES)
			return false;
		if (!comparison->true_if)
			dispatch->default_case = i;
		else
			g_array_append_val(comparison->has_constant ? known : unknown, i);
	}
	return known->len > unknown->len * KNOWN_CASES_PER_UNKNOWN;
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* A row begins with the first operand that leads to @member. */
static bool list_row(struct dispatch *dispatch, uint32_t member)
{
	const struct flow_graph *graph = dispatch->graph;
	GArray *row = dispatch->conditions;
	uint32_t first = member;

	while (first > flow_condition(graph, first)->decision && member - first < MAX_ROW &&
	       (flow_condition(graph, first - 1)->next[0] == first ||
		flow_condition(graph, first - 1)->next[1] == first))
		first--;
	g_array_append_val(row, first);
	for (uint32_t i = 0; i < row->len && row->len <= MAX_ROW; i++) {
		const uint32_t *next = flow_condition(graph, g_array_index(row, uint32_t, i))->next;

		for (int k = 0; k < 2; k++) {
			if (next[k] != NO_CONDITION &&
			    !g_array_binary_search(row, &next[k], compare_numbers, NULL)) {
				g_array_append_val(row, next[k]);
				g_array_sort(row, compare_numbers);
			}
		}
	}
	return row->len > 1 && row->len <= MAX_ROW;
}

/* Adds @value, which in a switch has the case @label. */
static void add_value(struct dispatch *dispatch, int64_t value, uint32_t label)
{
	const struct flow_graph *graph = dispatch->graph;
	struct dispatch_value added = { value, .condition = label };

	if (dispatch_is_switch(dispatch)) {
		added.exit = flow_condition(graph, label)->true_edge;
		added.destination = flow_condition(graph, label)->arm;
	} else {
		for (uint32_t next = g_array_index(dispatch->conditions, uint32_t, 0);
		     next != NO_CONDITION;) {
			const struct flow_condition *own = flow_condition(graph, next);
			bool holds = comparison_holds(&own->comparison, value);

			added.condition = next;
			added.exit = holds ? own->true_edge : own->false_edge;
			next = own->next[!holds];
		}
		added.destination = flow_edge(graph, added.exit)->to;
	}
	g_array_append_val(dispatch->values, added);
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void list_values(struct dispatch *dispatch)
{
	GArray *values = dispatch->values;
	bool has_inequality = false;
	uint32_t kept = 0;

	FOR_EACH(const uint32_t, index, dispatch->conditions) {
		const struct comparison *comparison =
			&flow_condition(dispatch->graph, *index)->comparison;

		has_inequality |= ordering_is_inequality(comparison->true_if);
		add_value(dispatch, comparison->constant, *index);
	}
	FOR_EACH(const uint32_t, index, dispatch->conditions) {
		const struct comparison *comparison =
			&flow_condition(dispatch->graph, *index)->comparison;

		add_value(dispatch, (int64_t)((uint64_t)comparison->constant + 1),
			  dispatch->default_case);
		if (!has_inequality || comparison_may_be_below(comparison))
			add_value(dispatch, (int64_t)((uint64_t)comparison->constant - 1),
				  dispatch->default_case);
	}
	/* The sort is stable, so a case's constant comes before an equal neighbour of another. */
	g_array_sort(values, compare_values);
	FOR_EACH(const struct dispatch_value, value, values)
		if (!kept ||
		    value->value != g_array_index(values, struct dispatch_value, kept - 1).value)
			g_array_index(values, struct dispatch_value, kept++) = *value;
	g_array_set_size(values, kept);
}

struct dispatch *dispatch_new(const struct flow_graph *graph, uint32_t condition)
{
	const struct flow_condition *own = flow_condition(graph, condition);
	AUTO(dispatch) dispatch = NULL;

	if (!own->comparison.has_constant && !condition_is_case(own))
		return NULL;
	dispatch = g_new(struct dispatch, 1);
	*dispatch = (struct dispatch){
		graph,
		g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		NO_CONDITION,
		g_array_new(FALSE, FALSE, sizeof(struct dispatch_value)),
	};
	if (condition_is_case(own) ? !list_cases(dispatch, own->decision)
				   : !list_row(dispatch, condition))
		return NULL;
	list_values(dispatch);
	return g_steal_pointer(&dispatch);
}

void dispatch_free(struct dispatch *dispatch)
{
	g_array_unref(dispatch->conditions);
	g_array_unref(dispatch->unknown_cases);
	g_array_unref(dispatch->values);
	g_free(dispatch);
}
