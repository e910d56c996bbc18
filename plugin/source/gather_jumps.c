// SPDX-License-Identifier: GPL-2.0-only
#include "source/jumps.h"

#define MAX_LOOKBACK 16

static uint32_t find_setter(const struct body *body, uint32_t jump)
{
	for (uint32_t i = jump; i-- && i + MAX_LOOKBACK >= jump;) {
		const struct body_instruction *instruction = body_instruction(body, i);

		if (instruction->operation.flags == FLAGS_SET ||
		    instruction->operation.flags == FLAGS_SET_BY_CONSTANT)
			return i;
		if (instruction->operation.effect == EFFECT_JUMP)
			break;
	}
	return NO_INDEX;
}

int compare_jumps(const void *left, const void *right)
{
	const struct paired_jump *a = left, *b = right;

	return COMPARE(a->copy, b->copy) ?: COMPARE(a->statement, b->statement) ?: COMPARE(a->instruction, b->instruction);
}

/* Whether @jump tests the bounds of a table that was made of its own and later conditions. */
static bool guards_table(const struct gatherer *gatherer, const struct paired_jump *jump)
{
	const struct block *block = body_block_of(&gatherer->body, jump->instruction);

	for (int way = 0; way < WAY_KINDS; way++) {
		const struct block *next = block->next[way] == NO_INDEX
						   ? NULL
						   : body_block(&gatherer->body, block->next[way]);
		const struct token_run *run =
			next && next->case_count ? gatherer_run_in(gatherer, next->last, jump->copy)
						 : NULL;

		if (run && run->statement == jump->statement)
			return true;
	}
	return false;
}

/* Whether the way @way out of @from only makes a call at its position, and joins the other way. */
static bool only_calls(const struct body *body, const struct block *from, int way)
{
	const struct position *position = &body_instruction(body, from->last)->position;
	const struct block *block = body_block(body, from->next[way]);
	bool calls = false;

	for (uint32_t i = block->first; i <= block->last; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);

		if (instruction->operation.effect == EFFECT_JUMP)
			break;
		if (instruction->operation.effect == EFFECT_BRANCH ||
		    !same_position(&instruction->position, position))
			return false;
		calls |= instruction->operation.effect == EFFECT_CALL;
	}
	return calls && body_landing(body, MIN(block->next[WAY_FALL], block->next[WAY_JUMP])) ==
				body_landing(body, from->next[!way]);
}

/*
 * A temporary of an operand that may be skipped has a flag, which is tested at the end of the
 * expression to destroy it. That test runs either way, though it may have the operand's position.
 * In a macro, where all code has one position, only its register tells it from an if.
 */
static bool guards_destructor(const struct gatherer *gatherer, const struct block *block)
{
	const struct body *body = &gatherer->body;
	const struct token_run *run = place_of_instruction(gatherer, block->last).run;
	const struct body_instruction *last = body_instruction(body, block->last);

	return !gatherer->subprogram->is_optimized && run->statement != NO_CONDITION &&
	       block->first < block->last && last->position.column &&
	       (!run->is_macro || last[-1].operation.tests_saved_byte) &&
	       block->next[WAY_FALL] != NO_INDEX && block->next[WAY_JUMP] != NO_INDEX &&
	       (only_calls(body, block, WAY_FALL) || only_calls(body, block, WAY_JUMP));
}

/* Whether @block ends with a test for equality that has the position of the instruction @jump. */
static bool tests_equality_at(const struct body *body, const struct block *block, uint32_t jump)
{
	const struct body_instruction *last = body_instruction(body, block->last);

	return last->decoded.kind == INSTRUCTION_CONDITIONAL &&
	       (last->operation.code == CODE_EQUAL || last->operation.code == CODE_UNEQUAL) &&
	       same_position(&last->position, &body_instruction(body, jump)->position);
}

/*
 * A jump on parity tests for NaN. Beside a test for equality it is the compiler's half of that. A
 * lone one is isnan() or the like, but only unoptimised code keeps the halves together.
 */
static bool is_half_of_equality(const struct gatherer *gatherer, const struct block *block)
{
	const struct body *body = &gatherer->body;

	if (body_instruction(body, block->last)->operation.code != CODE_PARITY)
		return false;
	return gatherer->subprogram->is_optimized ||
	       (block->next[WAY_FALL] != NO_INDEX &&
		tests_equality_at(body, body_block(body, block->next[WAY_FALL]), block->last)) ||
	       (block->first == block->last && block->first &&
		tests_equality_at(body, body_block_of(body, block->first - 1), block->last));
}

/* Lists the jumps that are in no dispatch, and gathers those that are. */
static GArray *find_jumps(struct gatherer *gatherer, struct jump_pairs *pairs)
{
	GArray *jumps = g_array_new(FALSE, FALSE, sizeof(struct paired_jump));

	FOR_EACH(const uint32_t, index, gatherer->body.order) {
		const struct block *block = body_block(&gatherer->body, *index);
		struct body_instruction *last = body_instruction(&gatherer->body, block->last);
		struct place place = place_of_instruction(gatherer, block->last);
		struct paired_jump jump = { .copy = place.copy, .instruction = block->last };

		if ((last->decoded.kind != INSTRUCTION_CONDITIONAL && !block->case_count) ||
		    last->is_generated || is_half_of_equality(gatherer, block) ||
		    place.copy == NO_INDEX || pairs->in_dispatch[block->last])
			continue;
		if (guards_destructor(gatherer, block)) {
			last[-1].is_generated = last->is_generated = true;
			continue;
		}
		jump.statement = place.run->statement;
		jump.setter = find_setter(&gatherer->body, block->last);
		jump.condition = pair_by_position(gatherer, &jump);
		if (jump.condition != NO_CONDITION)
			gather_dispatch(gatherer, &jump, pairs);
		if (!pairs->in_dispatch[block->last] && !block->case_count &&
		    jump.statement != NO_CONDITION && !guards_table(gatherer, &jump))
			g_array_append_val(jumps, jump);
	}
	g_array_sort(jumps, compare_jumps);
	return jumps;
}

/* Whether @jump is at the top of a loop, or leads back to one, perhaps by way of one more block. */
static bool steers_loop(const struct body *body, const struct paired_jump *jump)
{
	const struct block *own = body_block_of(body, jump->instruction);

	for (int way = 0; way < WAY_KINDS; way++) {
		uint32_t next = own->next[way];

		for (int i = 0; i < 2 && next != NO_INDEX; i++) {
			const struct block *block = body_block(body, next);

			if (block->rank <= own->rank)
				return true;
			next = MIN(block->next[WAY_FALL], block->next[WAY_JUMP]);
		}
	}
	return block_begins_loop(body, own);
}

void gather_jumps(struct gatherer *gatherer)
{
	g_autofree uint32_t *conditions = g_new(uint32_t, gatherer->body.instructions->len + 1);
	g_autofree bool *in_dispatch = g_new0(bool, gatherer->body.instructions->len);
	g_autoptr(GHashTable) tested = g_hash_table_new(NULL, NULL);
	struct jump_pairs pairs = { conditions, in_dispatch, tested };
	g_autoptr(GArray) array = NULL;
	struct paired_jump *jumps;

	memset(conditions, 0xff, gatherer->body.instructions->len * sizeof(uint32_t));
	array = find_jumps(gatherer, &pairs);
	jumps = (struct paired_jump *)array->data;
	for (size_t first = 0, end = 0; first < array->len; first = end) {
		while (end < array->len && jumps[end].copy == jumps[first].copy &&
		       jumps[end].statement == jumps[first].statement)
			end++;
		pair_statement(gatherer, jumps + first, end - first, &pairs);
	}
	FOR_EACH(const struct paired_jump, jump, array)
		conditions[jump->instruction] = jump->condition;
	FOR_EACH(const struct paired_jump, jump, array)
		if (jump->condition != NO_CONDITION)
			gatherer_add(gatherer,
				     (struct site){
					     .copy = jump->copy,
					     .edge = jump->condition,
					     .instruction = jump->instruction,
					     .kind = EVIDENCE_JUMP,
					     .flags = find_jump_sense(gatherer, jump, conditions) |
						      (steers_loop(&gatherer->body, jump)
							       ? 0
							       : SITE_STEERS_NO_LOOP) });
}
