// SPDX-License-Identifier: GPL-2.0-only
/* A line opens a function if every path gets to it before any call, which might not return. */
#include "source/evidence.h"

/* How many blocks may come before such a line. */
#define MAX_OPENING 32

struct search {
	uint32_t blocks[MAX_OPENING];
	size_t count;
};

static bool add_block(struct search *search, uint32_t index)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->blocks[i] == index)
			return true;
	if (search->count == MAX_OPENING)
		return false;
	search->blocks[search->count++] = index;
	return true;
}

/* Fails if control may leave the function from @block. */
static bool add_successors(struct search *search, const struct body *body,
			   const struct block *block)
{
	const struct body_instruction *last = body_instruction(body, block->last);
	bool goes_on = false;

	if (block->effect == EFFECT_CALL ||
	    (last->decoded.kind == INSTRUCTION_CONDITIONAL && last->target == NO_INDEX))
		return false;
	for (uint32_t way = 0; way < block_way_count(block); way++) {
		uint32_t next = body_way(body, block, way);

		if (next != NO_INDEX && !add_block(search, next))
			return false;
		goes_on |= next != NO_INDEX;
	}
	return goes_on;
}

/* Whether control that enters @block gets to @line within it. */
static bool meets_line(const struct body *body, const struct block *block,
		       struct evidence_span line)
{
	for (const struct evidence *evidence = line.first;
	     evidence < line.end && evidence->kind == line.first->kind; evidence++) {
		uint32_t at = evidence_instruction(body, evidence) - evidence->before_join;

		if (at >= block->first && at <= MIN(block->last, block->first_call))
			return true;
	}
	return false;
}

bool evidence_opens_function(const struct body *body, struct evidence_span line)
{
	uint32_t entry = body_instance(body, 0)->entry;
	struct search search = { 0 };
	bool is_met = false;

	if (line.first->instance || line.first->kind == EVIDENCE_DECLARATION || entry == NO_INDEX ||
	    body->is_specialized)
		return false;
	add_block(&search, body_instruction(body, entry)->block);
	for (size_t i = 0; i < search.count; i++) {
		const struct block *block = body_block(body, search.blocks[i]);

		if (meets_line(body, block, line))
			is_met = true;
		else if (!add_successors(&search, body, block))
			return false;
	}
	return is_met;
}
