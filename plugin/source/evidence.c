// SPDX-License-Identifier: GPL-2.0-only
#include "source/evidence.h"

#include "base/util.h"

void evidence_add(GArray *all, struct evidence evidence)
{
	if (position_in_scope(&evidence.position))
		g_array_append_val(all, evidence);
}

void evidence_add_declarations(GArray *all, const struct body *body)
{
	for (uint32_t i = 0; i < body->instances->len; i++) {
		const struct instance *instance = body_instance(body, i);

		if (instance_is_entered(instance))
			evidence_add(all, (struct evidence){ instance->declaration.position, i,
							     EVIDENCE_DECLARATION, .entered = i });
	}
}

void evidence_count_entries(struct piece_builder *builder, struct evidence_span line)
{
	for (struct evidence_span column = { 0 }; evidence_next_column(line, &column);) {
		builder_end_group(builder);
		for (const struct evidence *e = column.first; e < column.end; e++)
			if (e->kind >= EVIDENCE_CALL)
				builder_add_entries(builder, e->entered);
	}
}

void evidence_note_code(const struct body *body, struct evidence_span line)
{
	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++) {
		uint32_t at = evidence_instruction(body, evidence);

		if (evidence->kind == EVIDENCE_CODE || evidence->kind == EVIDENCE_CALL)
			body_block_of(body, at)->has_code_of = line.first;
		if (evidence->kind == EVIDENCE_CODE && evidence->effect == EFFECT_CALL)
			body_instance(body, body_instruction(body, at)->instance)->has_call_of =
				line.first;
	}
}

static int compare_evidence(const void *left, const void *right)
{
	const struct evidence *a = left, *b = right;

	if (!same_line(&a->position, &b->position))
		return position_compare(&a->position, &b->position);
	if (a->instance != b->instance)
		return COMPARE(a->instance, b->instance);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->position.column != b->position.column)
		return COMPARE(a->position.column, b->position.column);
	return COMPARE(a->callee, b->callee) ?: COMPARE(a->run.first, b->run.first);
}

void evidence_sort(GArray *all)
{
	g_array_sort(all, compare_evidence);
}

bool evidence_next_line(GArray *all, struct evidence_span *line)
{
	const struct evidence *end;

	if (!all->len)
		return false;
	end = &g_array_index(all, struct evidence, all->len);
	line->first = line->end = line->end ?: &g_array_index(all, struct evidence, 0);
	while (line->end < end && line->end->instance == line->first->instance &&
	       same_line(&line->end->position, &line->first->position))
		line->end++;
	return line->first < end;
}

bool evidence_next_column(struct evidence_span line, struct evidence_span *column)
{
	column->first = column->end = column->end ?: line.first;
	while (column->end < line.end && column->end->kind == column->first->kind &&
	       column->end->position.column == column->first->position.column &&
	       column->end->callee == column->first->callee)
		column->end++;
	return column->first < line.end;
}
