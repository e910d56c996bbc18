// SPDX-License-Identifier: GPL-2.0-only
#include "cfg/value_path.h"

/* These keep the work for one jump and one value bounded. */
#define MAX_LOOKBACK 16
#define MAX_INSTRUCTIONS 400

static struct interpreter *load(const struct body *body, uint32_t index)
{
	interpreter_load(body->interpreter, body_bytes(body, index),
			 body_instruction(body, index)->decoded.size);
	return body->interpreter;
}

/* Finds the comparison that a conditional jump follows, or the look-up in a jump table. */
static bool find_examiner(const struct body *body, uint32_t jump, uint32_t first,
			  struct subject *subject)
{
	bool is_table = body_instruction(body, jump)->decoded.kind == INSTRUCTION_INDIRECT_JUMP;

	for (uint32_t i = jump + 1; i-- > first;) {
		uint8_t flags = body_instruction(body, i)->operation.flags;

		subject->instruction = i;
		if (flags == FLAGS_SET || flags == FLAGS_SET_BY_CONSTANT ? !is_table : is_table) {
			if (interpreter_find_subject(load(body, i), &subject->storage))
				return true;
			if (!is_table)
				break;
		}
	}
	return false;
}

size_t body_find_subjects(const struct body *body, uint32_t jump,
			  struct subject subjects[MAX_SUBJECTS])
{
	uint32_t first = MAX(body_block_of(body, jump)->first, jump - MIN(jump, MAX_LOOKBACK));
	struct subject *subject = subjects;

	if (!find_examiner(body, jump, first, subject))
		return 0;
	while (subject->instruction > first) {
		struct subject earlier = { subject->instruction - 1, subject->storage };
		enum value_origin origin =
			interpreter_trace_back(load(body, earlier.instruction), &earlier.storage);

		if (origin == ORIGIN_TRUTH)
			return 0;
		if (origin == ORIGIN_OTHER ||
		    (origin == ORIGIN_ADJUSTED && subject + 1 == subjects + MAX_SUBJECTS))
			break;
		subject += origin == ORIGIN_ADJUSTED;
		*subject = earlier;
	}
	return subject + 1 - subjects;
}

/* Finds the way out of the jump that ends @block, and which the interpreter has just run. */
static bool decide(const struct body *body, const struct block *block, struct way_out *way)
{
	uint32_t target;
	uint64_t index;
	bool is_taken;

	if (body_instruction(body, block->last)->decoded.kind == INSTRUCTION_CONDITIONAL) {
		if (!interpreter_decides(body->interpreter, &is_taken))
			return false;
		*way = (struct way_out){ block->last, .kind = is_taken ? WAY_JUMP : WAY_FALL };
		way->block = block->next[way->kind];
		return true;
	}
	if (!interpreter_table_index(body->interpreter, &index))
		return false;
	target = body_table_entry(body, block, index);
	if (target != NO_INDEX)
		*way = (struct way_out){ block->last, WAY_CASE,
					 body_instruction(body, target)->block };
	return target != NO_INDEX;
}

void body_follow_value(const struct body *body, const struct subject *subject, int64_t value,
		       uint32_t most, struct value_path *path)
{
	const struct block *block = body_block_of(body, subject->instruction);
	uint32_t index = subject->instruction, first_rank = block->rank;

	path->length = 0;
	path->undecided = NO_INDEX;
	interpreter_assume(body->interpreter, &subject->storage, value);
	for (int i = 0; i < MAX_INSTRUCTIONS && path->length < most; i++) {
		const struct body_instruction *instruction = body_instruction(body, index);
		uint32_t next = MIN(block->next[WAY_FALL], block->next[WAY_JUMP]);

		if (instruction->operation.effect == EFFECT_CALL)
			return;
		interpreter_run(load(body, index));
		if (index++ < block->last)
			continue;
		if (instruction->operation.effect == EFFECT_BRANCH) {
			if (!decide(body, block, &path->ways[path->length])) {
				path->undecided = block->last;
				return;
			}
			next = path->ways[path->length++].block;
		}
		if (next == NO_INDEX || body_block(body, next)->rank <= first_rank)
			return;
		block = body_block(body, next);
		index = block->first;
	}
	path->undecided = block->last;
}
