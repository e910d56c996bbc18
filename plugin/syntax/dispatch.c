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

/* The first condition after @last that one of @row leads to, or NO_CONDITION. */
static uint32_t next_of_row(const struct dispatch *dispatch, uint32_t last, uint32_t *ways_in)
{
	uint32_t found = NO_CONDITION;

	FOR_EACH(const uint32_t, index, dispatch->conditions) {
		for (int i = 0; i < 2; i++) {
			uint32_t next = flow_condition(dispatch->graph, *index)->next[i];

			if (next <= last || next > found)
				continue;
			*ways_in = next == found ? *ways_in + 1 : 1;
			found = next;
		}
	}
	return found;
}

/*
 * A row begins with the first operand that leads to @member. It leaves out a condition that control
 * also gets to from elsewhere, since any value may arrive there.
 */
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
	for (uint32_t next = first, ways_in = 0;
	     row->len <= MAX_ROW && (next = next_of_row(dispatch, next, &ways_in)) != NO_CONDITION;)
		if (ways_in == flow_condition(graph, next)->ways_in)
			g_array_append_val(row, next);
	return row->len > 1 && row->len <= MAX_ROW;
}

bool dispatch_has_condition(const struct dispatch *dispatch, uint32_t condition)
{
	const uint32_t *all = (const void *)dispatch->conditions->data;
	size_t index = PARTITION_POINT(i, dispatch->conditions->len, all[i] < condition);

	return index < dispatch->conditions->len && all[index] == condition;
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
		     dispatch_has_condition(dispatch, next);) {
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
