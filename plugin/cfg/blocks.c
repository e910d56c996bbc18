// SPDX-License-Identifier: GPL-2.0-only
#include "cfg/body.h"

static bool falls_through(const struct body_instruction *instruction)
{
	switch (instruction->decoded.kind) {
	case INSTRUCTION_JUMP:
	case INSTRUCTION_INDIRECT_JUMP:
	case INSTRUCTION_RETURN:
		return false;
	default:
		return instruction->callee != CALLEE_NO_RETURN &&
		       instruction->callee != CALLEE_CHECK_FAILED;
	}
}

static bool adjoins_next(const struct body_instruction *instruction)
{
	return instruction->address + instruction->decoded.size == instruction[1].address;
}

static void resolve_targets(struct body *body, const struct image_code *code, bool *leads)
{
	FOR_EACH(struct body_instruction, instruction, body->instructions) {
		const struct instruction *decoded = &instruction->decoded;

		if (instruction_is_call(decoded))
			instruction->callee =
				callees_role(code->callees, instruction->address, decoded);
		if (decoded->kind != INSTRUCTION_JUMP && decoded->kind != INSTRUCTION_CONDITIONAL)
			continue;
		instruction->target = body_find(body, instruction->address + decoded->size +
							      decoded->displacement);
		if (instruction->target != NO_INDEX)
			leads[instruction->target] = true;
		else if (decoded->kind == INSTRUCTION_JUMP)
			instruction->operation.effect = EFFECT_CALL; /* a tail call */
	}
}

static bool is_landing_pad(const struct image_code *code, uint64_t address)
{
	size_t index = array_rank(code->landing_pads, address);

	return index < code->landing_pads->len &&
	       g_array_index(code->landing_pads, uint64_t, index) == address;
}

static bool ends_block(const struct body_instruction *instruction)
{
	return instruction->decoded.kind == INSTRUCTION_CONDITIONAL ||
	       !falls_through(instruction) || !adjoins_next(instruction);
}

static void make_blocks(struct body *body, const struct image_code *code, const bool *leads)
{
	for (uint32_t i = 0; i < body->instructions->len; i++) {
		struct body_instruction *instruction = body_instruction(body, i);
		struct block block = {
			.first = i,
			.next = { NO_INDEX, NO_INDEX },
			.first_edge = NO_INDEX,
			.is_landing_pad = is_landing_pad(code, instruction->address),
		};

		if (!i || leads[i] || block.is_landing_pad || ends_block(instruction - 1))
			g_array_append_val(body->blocks, block);
		instruction->block = body->blocks->len - 1;
		body_block_of(body, i)->last = i;
		body_block_of(body, i)->callees |= 1 << instruction->callee;
	}
}

static void add_edge(struct body *body, uint32_t from, uint32_t kind, uint32_t to)
{
	struct block_edge edge = { from, kind, body_block(body, to)->first_edge };

	if (kind != WAY_CASE)
		body_block(body, from)->next[kind] = to;
	body_block(body, to)->first_edge = body->edges->len;
	g_array_append_val(body->edges, edge);
}

/* Padding after a jump never runs, and a call just before a landing pad does not return. */
static bool falls_into_next(const struct body *body, uint32_t index)
{
	const struct block *block = body_block(body, index);
	const struct body_instruction *last = body_instruction(body, block->last);

	if (index + 1 == body->blocks->len || !falls_through(last) || !adjoins_next(last))
		return false;
	while (last->decoded.is_padding && last > body_instruction(body, block->first))
		last--;
	if (last->decoded.is_padding && block->first_edge == NO_INDEX && index &&
	    !block->is_landing_pad)
		return false;
	return !(instruction_is_call(&last->decoded) && block[1].is_landing_pad);
}

static void make_case_edges(struct body *body)
{
	for (uint32_t i = 0; i < body->cases->len; i++) {
		const struct switch_case *way = &g_array_index(body->cases, struct switch_case, i);
		uint32_t from = body_instruction(body, way->jump)->block;

		if (!body_block(body, from)->case_count++)
			body_block(body, from)->first_case = i;
		add_edge(body, from, WAY_CASE, body_instruction(body, way->target)->block);
	}
}

static void make_edges(struct body *body)
{
	make_case_edges(body);
	for (uint32_t i = 0; i < body->blocks->len; i++) {
		uint32_t target = body_instruction(body, body_block(body, i)->last)->target;

		if (target != NO_INDEX)
			add_edge(body, i, WAY_JUMP, body_instruction(body, target)->block);
	}
	for (uint32_t i = 0; i < body->blocks->len; i++)
		if (falls_into_next(body, i))
			add_edge(body, i, WAY_FALL, i + 1);
}

static bool block_calls(const struct body *body, uint32_t index, enum callee_role role)
{
	return index != NO_INDEX && (body_block(body, index)->callees & 1 << role);
}

static void push_successors(const struct body *body, const struct block *block, GArray *work)
{
	for (uint32_t way = 0; way < block_way_count(block); way++) {
		uint32_t next = body_way(body, block, way);

		if (next != NO_INDEX)
			g_array_append_val(work, next);
	}
}

/* Gives all that can be reached from the blocks in @work the value @cleanup. */
static void spread(struct body *body, GArray *work, bool cleanup)
{
	while (work->len) {
		uint32_t index = g_array_index(work, uint32_t, work->len - 1);
		struct block *block = body_block(body, index);

		g_array_set_size(work, work->len - 1);
		if (block->is_cleanup == cleanup)
			continue;
		block->is_cleanup = cleanup;
		push_successors(body, block, work);
	}
}

/* Clean-up is what landing pads lead to, unless ordinary code or a catch clause does too. */
static void find_cleanup(struct body *body)
{
	g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = 0; i < body->blocks->len; i++)
		if (body_block(body, i)->is_landing_pad)
			g_array_append_val(work, i);
	if (!work->len)
		return;
	spread(body, work, true);
	for (uint32_t i = 0; i < body->blocks->len; i++) {
		const struct block *block = body_block(body, i);

		if (block_calls(body, i, CALLEE_BEGIN_CATCH))
			g_array_append_val(work, i);
		if (!block->is_cleanup)
			push_successors(body, block, work);
	}
	spread(body, work, false);
}

/* clang may put some of an implicit member's own instructions into the range of a call in it. */
static bool is_implicit(const struct body *body, const struct body_instruction *instruction)
{
	for (uint32_t i = instruction->instance; i != NO_INDEX;
	     i = subprogram_instance(body->subprogram, i)->parent) {
		const struct declaration *declaration =
			&subprogram_instance(body->subprogram, i)->declaration;

		if (declaration->is_implicit &&
		    (i == instruction->instance ||
		     same_line(&instruction->position, &declaration->position)))
			return true;
	}
	return false;
}

static bool starts_in_cleanup(const struct body *body, uint32_t instance)
{
	uint32_t entry =
		body_find(body, subprogram_instance(body->subprogram, instance)->entry_address);

	return entry != NO_INDEX && body_block_of(body, entry)->is_cleanup;
}

static bool is_generated(const struct body *body, const struct body_instruction *instruction)
{
	const struct block *block = body_block(body, instruction->block);

	if (is_implicit(body, instruction))
		return true;
	/* A destructor that was inlined into clean-up code is the user's all the same. */
	if (block->is_cleanup)
		return instruction->callee == CALLEE_NO_RETURN ||
		       !starts_in_cleanup(body, instruction->instance);
	return block_calls(body, instruction->block, CALLEE_CHECK_FAILED) ||
	       block_calls(body, instruction->block, CALLEE_GROW_STACK) ||
	       block_calls(body, block->next[WAY_JUMP], CALLEE_GROW_STACK);
}

void body_find_blocks(struct body *body)
{
	g_autofree bool *leads = g_new0(bool, body->instructions->len);

	if (body->entry != NO_INDEX)
		leads[body->entry] = true;
	resolve_targets(body, body->code, leads);
	FOR_EACH(struct switch_case, way, body->cases)
		leads[way->target] = true;
	make_blocks(body, body->code, leads);
	make_edges(body);
	find_cleanup(body);
	FOR_EACH(struct body_instruction, instruction, body->instructions)
		instruction->is_generated = is_generated(body, instruction);
}
