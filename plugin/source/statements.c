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

/* Whether paths join at @instruction, one of them from straight code with the marker @previous. */
static bool joins_after(const struct body *body, uint32_t instruction,
			const struct body_row *previous)
{
	const struct block *block = body_block_of(body, instruction);
	const struct edge *edge = body_edge(body, block->first_edge);

	return previous && block->first == instruction && edge && edge->kind == EDGE_FALL &&
	       edge->next != NO_INDEX &&
	       edge->from == body_instruction(body, previous->instruction)->block &&
	       body_instruction(body, instruction - 1)->effect != EFFECT_BRANCH;
}

/*
 * A statement that left no instruction at the end of a block has its marker at the next block's
 * address, where other paths join. The line table does not say which side of the label a row was
 * on, but indentation does. Returns the end of the rows at @first's address that came before it.
 */
static const struct body_row *end_before_join(const struct body *body, const struct body_row *first,
					      const struct position *previous)
{
	const struct body_row *all_end =
		&g_array_index(body->rows, struct body_row, body->rows->len);

	for (const struct body_row *row = first;
	     row < all_end && row->instruction == first->instruction; row++) {
		if (row->is_statement &&
		    (!is_as_deep(&row->position, previous) || row->position.line < previous->line))
			return row;
		/* gcc closes a block that ends with a marker by repeating its position. */
		if (row == first + 1 && !row->is_statement &&
		    same_position(&row->position, &first->position) && row + 1 < all_end &&
		    row[1].instruction == row->instruction)
			return row;
	}
	return first;
}

/* Notes what the marker @next, which follows in straight code, shows of @statement. */
static void note_sequel(struct evidence *statement, const struct body_row *next)
{
	statement->is_repeated |= same_position(&statement->position, &next->position);
	statement->ends_arm = is_deeper(&statement->position, &next->position) &&
			      next->position.line > statement->position.line &&
			      next->instruction == statement->run.first;
}

void evidence_add_statements(GArray *all, const struct body *body)
{
	const struct body_row *previous = NULL, *join = NULL;
	uint32_t instruction = NO_INDEX;

	FOR_EACH(struct body_row, row, body->rows) {
		struct evidence evidence = { row->position, 0, EVIDENCE_STATEMENT,
					     .run = { row->instruction, row->instruction } };
		bool is_straight;

		if (row->instruction != instruction)
			join = joins_after(body, row->instruction, previous)
				       ? end_before_join(body, row, &previous->position)
				       : row;
		instruction = row->instruction;
		if (!row->is_statement || body_instruction(body, instruction)->is_generated)
			continue;
		evidence.before_join = row < join;
		evidence.starts_arm = previous && previous->instruction == instruction &&
				      is_deeper(&row->position, &previous->position);
		is_straight = previous &&
			      runs_straight(body, previous->instruction,
					    instruction - (evidence.before_join &&
							   previous->instruction < instruction));
		if (is_straight && position_in_scope(&previous->position))
			note_sequel(&g_array_index(all, struct evidence, all->len - 1), row);
		if (!is_straight || !same_position(&previous->position, &row->position))
			evidence_add(all, evidence);
		body_block_of(body, instruction - evidence.before_join)->last_statement = row;
		previous = row;
	}
}

static bool is_in_calling_instance(const struct body *body, const struct evidence *statement,
				   struct evidence_span line)
{
	uint32_t index = body_instruction(body, statement->run.first)->instance;

	while (index != NO_INDEX && body_instance(body, index)->has_call_of != line.first)
		index = body_instance(body, index)->parent;
	return index != NO_INDEX;
}

/* The marker that ends the block at the start of @edge, if it is as deep as @statement. */
static const struct body_row *sibling_before(const struct body *body, const struct edge *edge,
					     const struct evidence *statement)
{
	const struct block *from = body_block(body, edge->from);

	if (!from->last_statement ||
	    !is_as_deep(&from->last_statement->position, &statement->position) ||
	    body_instruction(body, from->last)->effect == EFFECT_BRANCH ||
	    from->rank >= body_block_of(body, statement->run.first)->rank)
		return NULL;
	return from->last_statement;
}

/* The nearest line before @statement whose statement runs into it, or 0. */
static uint32_t own_line_before(const struct body *body, const struct evidence *statement)
{
	uint32_t own = 0;

	FOR_EACH_EDGE_INTO(edge, body, body_block_of(body, statement->run.first)) {
		const struct body_row *before = sibling_before(body, edge, statement);

		if (before && before->position.line < statement->position.line)
			own = MAX(own, before->position.line);
	}
	return own;
}

/*
 * gcc merges the equal tails of two arms, and keeps the markers of one. The other arm then comes
 * in from a statement as deep as the tail's: a later one, or one that only jumps to its code.
 */
static bool is_from_other_arm(const struct body *body, const struct edge *edge,
			      const struct evidence *statement, uint32_t own_line)
{
	const struct body_row *before = sibling_before(body, edge, statement);

	if (!own_line || !before || before->position.line == own_line)
		return false;
	return before->position.line > statement->position.line ||
	       body_instruction(body, before->instruction)->effect == EFFECT_JUMP;
}

static void count_statement(struct piece_builder *builder, const struct evidence *statement)
{
	const struct body *body = &builder->body;
	uint32_t own_line = own_line_before(body, statement);

	builder_add_node(builder, statement->run);
	FOR_EACH_EDGE_INTO(edge, body, body_block_of(body, statement->run.first))
		if (statement->before_join ? edge->kind == EDGE_JUMP
					   : is_from_other_arm(body, edge, statement, own_line))
			builder_add_edge(builder, edge, TERM_NO_ORIGIN);
}

/*
 * All the statements of a macro have one position. Its start has several markers in a row; a lone
 * one is further in, or is its "while (0)", which slips onto the path around "if (failed)
 * THROW();". Nor can a call vanish, so a marker without it is not a copy of it.
 */
static void count_column(struct piece_builder *builder, struct evidence_span column,
			 struct evidence_span line)
{
	const struct body *body = &builder->body;
	bool any_has_code = false, is_macro = false;

	for (const struct evidence *statement = column.first; statement < column.end; statement++) {
		any_has_code |= evidence_is_beside(body, statement, line);
		is_macro |= statement->is_repeated;
	}
	for (const struct evidence *statement = column.first; statement < column.end; statement++)
		if (statement->is_repeated == is_macro &&
		    (!any_has_code || evidence_is_beside(body, statement, line) ||
		     !is_in_calling_instance(body, statement, line)))
			count_statement(builder, statement);
	builder_end_group(builder);
}

void evidence_count_statements(struct piece_builder *builder, struct evidence_span line)
{
	evidence_note_code(&builder->body, line);
	for (struct evidence_span column = { 0 }; evidence_next_column(line, &column);)
		if (column.first->kind == EVIDENCE_STATEMENT)
			count_column(builder, column, line);
}
