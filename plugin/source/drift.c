// SPDX-License-Identifier: GPL-2.0-only
/* When gcc merges or removes blocks, their markers drift onto paths that are not their own. */
#include "source/evidence.h"

static bool is_join(const struct body *body, const struct block *block)
{
	const struct edge *edge = body_edge(body, block->first_edge);

	return edge && edge->next != NO_INDEX;
}

/*
 * Blocks that only move values and jump on are merged, and their markers end up in one of them.
 * Those of an arm that became empty end up where the arms join.
 */
static bool is_in_merged_block(const struct body *body, const struct evidence *statement)
{
	const struct block *block = body_block_of(body, statement->run.first);

	return is_join(body, block) &&
	       (block->effect < EFFECT_LOAD || (statement->ends_arm && !statement->before_join &&
						statement->run.first == block->first));
}

/* An arm that left neither its test nor any code may be always taken, or never. */
static bool is_whole_arm(const struct evidence *statement)
{
	return statement->starts_arm && statement->ends_arm;
}

/* Whether the tests of several lines lead straight into @statement, as if each had this arm. */
static bool is_shared_arm(const struct body *body, const struct evidence *statement)
{
	const struct block *block = body_block_of(body, statement->run.first);
	bool is_shared = false;
	uint32_t test_line = 0;

	FOR_EACH_EDGE_INTO(edge, body, block) {
		const struct block *from = body_block(body, edge->from);
		const struct body_row *test = from->last_statement;

		if (from->rank >= block->rank)
			return false;
		if (!test || body_instruction(body, from->last)->effect != EFFECT_BRANCH ||
		    !is_deeper(&statement->position, &test->position) ||
		    test->position.line == statement->position.line)
			continue;
		is_shared |= test_line && test_line != test->position.line;
		test_line = test->position.line;
	}
	return is_shared && !statement->before_join;
}

/* Whether @statement is far from the one @before it, though as deep: it may be unreachable. */
static bool has_slipped(const struct body *body, const struct evidence *statement,
			struct evidence_span before)
{
	if (!before.first || before.first->kind != EVIDENCE_STATEMENT ||
	    !is_as_deep(&before.first->position, &statement->position) ||
	    evidence_is_beside(body, statement, before))
		return false;
	FOR_EACH_EDGE_INTO(edge, body, body_block_of(body, statement->run.first))
		if (body_block(body, edge->from)->has_code_of == before.first)
			return false;
	return true;
}

bool evidence_is_adrift(const struct body *body, struct evidence_span line,
			struct evidence_span before)
{
	bool has_only_markers = line.end[-1].kind == EVIDENCE_STATEMENT;

	for (const struct evidence *statement = before.first;
	     statement < before.end && statement->kind == EVIDENCE_STATEMENT; statement++)
		body_block_of(body, statement->run.first)->has_code_of = before.first;
	for (const struct evidence *statement = line.first;
	     statement < line.end && statement->kind == EVIDENCE_STATEMENT; statement++) {
		if (statement->position.column == line.first->position.column &&
		    is_shared_arm(body, statement))
			return true;
		if (has_only_markers &&
		    (is_whole_arm(statement) || is_in_merged_block(body, statement) ||
		     has_slipped(body, statement, before)))
			return true;
	}
	return false;
}

/* A template has markers only for the conditions of loops, and "while (0)" leaves no code. */
struct evidence_span evidence_drop_stray_markers(const struct body *body, struct evidence_span line)
{
	struct evidence_span rest = line;

	evidence_note_code(body, line);
	for (; rest.first < line.end && rest.first->kind == EVIDENCE_STATEMENT; rest.first++)
		if (evidence_is_beside(body, rest.first, line))
			return line;
	for (const struct evidence *code = rest.first; code < line.end; code++)
		if (code->kind == EVIDENCE_CODE && code->effect == EFFECT_CALL &&
		    body_instance(body, body_instruction(body, code->run.first)->instance)
			    ->lacks_markers)
			return rest;
	return line;
}
