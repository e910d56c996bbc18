// SPDX-License-Identifier: GPL-2.0-only
/* Optimising gcc marks where each statement begins, in every copy that it makes of it. */
#include "source/evidence.h"

#include "base/array.h"

/* Whether control can get from instruction @from to @to only by running straight on. */
static bool runs_straight(const struct body *body, uint32_t from, uint32_t to)
{
	for (uint32_t i = body_instruction(body, to)->block;
	     i > body_instruction(body, from)->block; i--) {
		const struct edge *edge = body_edge(body, body_block(body, i)->first_edge);

		if (!edge || edge->kind != EDGE_FALL || edge->next != NO_INDEX)
			return false;
	}
	return true;
}

void rule_markers(struct piece_builder *builder)
{
	const struct body *body = &builder->body;
	g_autoptr(GArray) all = evidence_new();
	const struct body_row *previous = NULL;

	FOR_EACH(struct body_row, row, body->rows) {
		if (!row->is_statement || body_instruction(body, row->instruction)->is_generated)
			continue;
		if (!previous || !same_position(&previous->position, &row->position) ||
		    !runs_straight(body, previous->instruction, row->instruction))
			evidence_add(all, (struct evidence){
						  row->position,
						  .run = { row->instruction, row->instruction } });
		previous = row;
	}
	evidence_sort(all);
	for (struct evidence_span line = { 0 }; evidence_next_line(all, &line);) {
		builder_add_probe(builder, PROBE_LINE, line.first->position);
		for (struct evidence_span column = { 0 }; evidence_next_column(line, &column);) {
			for (const struct evidence *e = column.first; e < column.end; e++)
				builder_add_node(builder, e->run);
			builder_end_group(builder);
		}
	}
}
