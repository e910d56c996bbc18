// SPDX-License-Identifier: GPL-2.0-only
/* Optimising gcc marks where each statement begins, in every copy, even if no code is left of it.
 */
#include "source/gatherer.h"

/* This keeps the work for one mark bounded. */
#define MAX_LOOKAHEAD 8

/*
 * Each statement in a macro has a mark at its use, so several in a row begin it. A lone one is
 * further in, or is that of its "while (0)", which drifts onto the path around the macro.
 */
static bool is_repeated(const struct body *body, const struct statement_mark *mark)
{
	return mark + 1 < (struct statement_mark *)body->marks->data + body->marks->len &&
	       mark[1].instruction == mark->instruction &&
	       same_position(&mark[1].position, &mark->position);
}

/*
 * Whether the statement of @mark has no code, and falls through to a case. The switch then jumps to
 * the same instruction for both, and all the marks there are for only some of its ways.
 */
static bool falls_through(const struct gatherer *gatherer, const struct statement_mark *mark,
			  struct place place)
{
	const struct flow_graph *graph = gatherer_copy(gatherer, place.copy)->function->graph;
	const struct statement_mark *end =
		(struct statement_mark *)gatherer->body.marks->data + gatherer->body.marks->len;
	const struct statement_mark *last = mark;
	uint32_t edge = place.run->edge, count = graph->conditions->len, first;
	struct place later;

	while (last + 1 < end && last - mark < MAX_LOOKAHEAD &&
	       last[1].instruction == mark->instruction)
		last++;
	if (last == mark)
		return false;
	first = PARTITION_POINT(i, count, flow_condition(graph, i)->true_edge <= edge);
	for (uint32_t i = first; i < MIN(count, first + MAX_LOOKAHEAD); i++) {
		const struct flow_condition *label = flow_condition(graph, i);

		if (!condition_is_case(label) || label->arm > edge)
			continue;
		later = gatherer_place(
			gatherer, &last->position,
			body_instruction(&gatherer->body, mark->instruction)->instance);
		return later.copy != place.copy || later.run->edge > label->true_edge;
	}
	return false;
}

static enum evidence_kind kind_of_mark(const struct token_run *run)
{
	if (run->role == ROLE_MACRO_LOOP)
		return EVIDENCE_MACRO_LOOP;
	return run->is_macro ? EVIDENCE_MACRO : EVIDENCE_MARK;
}

void gather_statement_marks(struct gatherer *gatherer)
{
	const struct body *body = &gatherer->body;
	const struct statement_mark *before = NULL;

	FOR_EACH(const struct statement_mark, mark, body->marks) {
		const struct body_instruction *instruction =
			body_instruction(body, mark->instruction);
		struct place place =
			gatherer_place(gatherer, &mark->position, instruction->instance);
		struct site site = { .copy = place.copy,
				     .group = group_of(&mark->position, 0),
				     .instruction = mark->instruction };
		bool repeats =
			before && same_position(&before->position, &mark->position) &&
			body_instruction(body, before->instruction)->block == instruction->block;

		before = mark;
		if (repeats || place.copy == NO_INDEX || place.run->role == ROLE_NONE ||
		    place.run->role == ROLE_OPERATOR)
			continue;
		site.edge = place.run->edge;
		site.kind = kind_of_mark(place.run);
		/* The line table does not say on which side of a label a row was. */
		if (body_is_join(body, mark->instruction))
			site.flags |= SITE_AT_JOIN;
		if (falls_through(gatherer, mark, place))
			site.flags |= SITE_IS_SHARED;
		if (site.kind != EVIDENCE_MARK)
			site.flags |=
				SITE_MAY_REPEAT | (is_repeated(body, mark) ? 0 : SITE_IS_SHARED);
		gatherer_add(gatherer, site);
	}
}
