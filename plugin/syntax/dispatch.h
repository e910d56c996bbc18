/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_DISPATCH_H
#define PTCOV_SYNTAX_DISPATCH_H

/*
 * A dispatch compares one value with several constants. It is a switch, or a row of conditions such
 * as "c == '+' || c == '-'". All values between two of its constants fare alike, so the constants
 * and their neighbours stand for all.
 */

#include "syntax/flow_graph.h"

/* A value, and the outcome by which it leaves the dispatch. */
struct dispatch_value {
	int64_t value;
	uint32_t condition;
	uint32_t exit;	      /* that condition's true or false edge */
	uint32_t destination; /* the same for all exits that lead to the same statements */
};

struct dispatch {
	const struct flow_graph *graph;
	GArray *conditions;    /* uint32_t, in order; those with a known constant */
	GArray *unknown_cases; /* uint32_t */
	uint32_t default_case; /* NO_CONDITION in a row */
	GArray *values;	       /* struct dispatch_value, in order */
};

/* The switch that has the case @condition, or else the row that begins around it; or NULL. */
struct dispatch *dispatch_new(const struct flow_graph *graph, uint32_t condition);
void dispatch_free(struct dispatch *dispatch);
DEFINE_AUTO(dispatch, dispatch_free)

bool dispatch_has_condition(const struct dispatch *dispatch, uint32_t condition);

static inline bool dispatch_is_switch(const struct dispatch *dispatch)
{
	return dispatch->default_case != NO_CONDITION;
}

#endif /* PTCOV_SYNTAX_DISPATCH_H */
