// SPDX-License-Identifier: GPL-2.0-only
/* DWARF does not record a jump's sense, but where its ways lead in the source often shows it. */
#include "source/sense.h"

#include "base/array.h"

#define MAX_LOOKAHEAD 32    /* instructions */
#define MAX_LINES_TO_TRUE 2 /* the brace may have a line of its own */

static const struct body_instruction *last_of(const struct body *body, uint32_t block)
{
	return body_instruction(body, body_block(body, block)->last);
}

static bool is_test(const struct body *body, uint32_t block)
{
	return block != NO_INDEX && last_of(body, block)->decoded.kind == INSTRUCTION_CONDITIONAL &&
	       body_block(body, block)->next[EDGE_FALL] != NO_INDEX &&
	       body_block(body, block)->next[EDGE_JUMP] != NO_INDEX;
}

static const struct body_instruction *first_of(const struct body *body, uint32_t block)
{
	return body_instruction(body, body_block(body, block)->first);
}

static enum sense sense_of_edge(int kind)
{
	return kind == EDGE_JUMP ? SENSE_JUMPS : SENSE_FALLS;
}

/* The sense of a test whose edge @kind goes where edge @other_kind of a test with @other goes. */
static enum sense sense_alike(int kind, enum sense other, int other_kind)
{
	if (other == SENSE_UNKNOWN)
		return other;
	return sense_of_edge(other == sense_of_edge(other_kind) ? kind : !kind);
}

/* Whether the test @index only skips a jump of its own, as "jne 1f; jmp far; 1:" does. */
static bool skips_own_jump(const struct body *body, uint32_t index)
{
	const struct body_instruction *jump;

	if (!is_test(body, index) || body_block(body, index)->next[EDGE_JUMP] != index + 2)
		return false;
	jump = first_of(body, index + 1);
	return jump->decoded.kind == INSTRUCTION_JUMP && jump->target != NO_INDEX &&
	       (!jump->position.file ||
		same_position(&jump->position, &last_of(body, index)->position));
}

/* gcc jumps straight to the end of "break", "continue", "goto" or "return;", and marks it there. */
static bool leaves_at_once(const struct body_instruction *test, const struct body_instruction *far,
			   const struct body_instruction *near)
{
	return far->decoded.is_padding && far->position.file == test->position.file &&
	       position_compare(&far->position, &test->position) > 0 &&
	       (position_compare(&far->position, &near->position) < 0 ||
		(near->position.line < test->position.line &&
		 far->position.line <= test->position.line + 1));
}

/*
 * Unoptimised code is laid out like the source. A jump backwards repeats a loop. A jump forwards
 * skips the code for "true", unless it goes where a later operand of || goes when it is true.
 */
static enum sense sense_by_layout(const struct body *body, uint32_t index, const enum sense *senses)
{
	const struct block *block = body_block(body, index);
	const struct body_instruction *test = last_of(body, index);
	int away = skips_own_jump(body, index) ? EDGE_FALL : EDGE_JUMP;
	uint32_t near = block->next[!away];
	uint32_t far = body_block(body, away == EDGE_JUMP ? index : index + 1)->next[EDGE_JUMP];

	if (far <= index)
		return sense_of_edge(away);
	if (far <= near)
		return SENSE_UNKNOWN;
	if (leaves_at_once(test, first_of(body, far), first_of(body, near)))
		return sense_of_edge(away);
	/* A macro or a switch gives all its code one position, and may be in any order. */
	if (same_position(&first_of(body, near)->position, &test->position))
		return SENSE_UNKNOWN;
	if (is_test(body, far - 1))
		return sense_alike(away, senses[far - 1], EDGE_FALL);
	if (skips_own_jump(body, far - 2))
		return sense_alike(away, senses[far - 2], EDGE_JUMP);
	/* If a statement goes on where the two ways meet, they computed a value. */
	if (body_block(body, far - 1)->next[EDGE_FALL] == far &&
	    first_of(body, far)->position.line <= last_of(body, far - 1)->position.line)
		return SENSE_UNKNOWN;
	return sense_of_edge(!away);
}

/* The first position after @test at which the block @index has an effect, or NULL. */
static const struct position *arrival(const struct body *body, const struct body_instruction *test,
				      uint32_t index)
{
	const struct block *block = body_block(body, index);
	const struct position *earliest = NULL;

	for (uint32_t i = block->first; i <= block->last && i - block->first < MAX_LOOKAHEAD; i++) {
		const struct position *position = body_position_within(body, i, test->instance);

		if (position && position->file == test->position.file &&
		    body_instruction(body, i)->effect >= EFFECT_LOAD &&
		    position_compare(position, &test->position) > 0 &&
		    (!earliest || position_compare(position, earliest) < 0))
			earliest = position;
	}
	return earliest;
}

/*
 * In optimised code, the true way leads to the code just after the test, and the false way to
 * later code. Both must be seen: "if (failed) return;" leaves no code on its true way.
 */
static enum sense sense_by_position(const struct body *body, uint32_t index,
				    const enum sense *senses)
{
	const struct body_instruction *test = last_of(body, index);
	const struct position *at[EDGE_KINDS];
	uint32_t next[EDGE_KINDS];
	int near;

	for (int kind = 0; kind < EDGE_KINDS; kind++) {
		next[kind] = body_skip_jumps(body, body_block(body, index)->next[kind]);
		at[kind] = arrival(body, test, next[kind]);
	}
	if (!at[EDGE_FALL] || !at[EDGE_JUMP] || same_position(at[EDGE_FALL], at[EDGE_JUMP]))
		return SENSE_UNKNOWN;
	near = position_compare(at[EDGE_JUMP], at[EDGE_FALL]) < 0 ? EDGE_JUMP : EDGE_FALL;
	if (at[near]->line - test->position.line > MAX_LINES_TO_TRUE)
		return SENSE_UNKNOWN;
	/* An operand of && or || shares one of its ways with the next operand. */
	for (int kind = 0; is_test(body, next[near]) && kind < EDGE_KINDS; kind++)
		if (body_skip_jumps(body, body_block(body, next[near])->next[kind]) == next[!near])
			return sense_alike(!near, senses[next[near]], kind);
	if (is_test(body, next[near]) &&
	    same_line(&last_of(body, next[near])->position, &test->position))
		return SENSE_UNKNOWN;
	return sense_of_edge(near);
}

enum sense *senses_derive(const struct body *body)
{
	enum sense *senses = g_new0(enum sense, body->blocks->len);
	bool is_plain = body->dialect == DIALECT_PLAIN;

	for (uint32_t i = body->blocks->len; i-- && body->producer != PRODUCER_ASSEMBLER;) {
		uint32_t index = is_plain ? i : g_array_index(body->order, uint32_t, i);

		if (is_test(body, index))
			senses[index] = (is_plain ? sense_by_layout
						  : sense_by_position)(body, index, senses);
	}
	return senses;
}
