// SPDX-License-Identifier: GPL-2.0-only
/* An instruction runs when its statement does, unless the optimiser moved, merged or copied it. */
#include "source/gatherer.h"

/* This keeps the work for one call bounded. */
#define MAX_MERGED_CALLS 16

/* Returns EVIDENCE_KINDS if the instruction shows nothing. */
static enum evidence_kind kind_of(const struct body_instruction *instruction, enum token_role role,
				  enum code_style style)
{
	enum effect effect = instruction->operation.effect;
	bool is_macro = role == ROLE_MACRO || role == ROLE_MACRO_LOOP;

	if ((role != ROLE_CODE && !is_macro) || instruction->is_generated ||
	    instruction->decoded.is_padding)
		return EVIDENCE_KINDS;
	/* Jumps are shared between statements, and gcc computes ahead of a test without saying so.
	 */
	if (style != STYLE_UNOPTIMIZED &&
	    (effect == EFFECT_JUMP || instruction->operation.flags == FLAGS_READ ||
	     (effect < EFFECT_STORE &&
	      (style == STYLE_MARKED || (is_macro && style == STYLE_GCC)))))
		return EVIDENCE_KINDS;
	if (is_macro)
		return role == ROLE_MACRO ? EVIDENCE_MACRO : EVIDENCE_MACRO_LOOP;
	if (style == STYLE_UNOPTIMIZED)
		return effect == EFFECT_JUMP || instruction->decoded.size == 1
			       ? EVIDENCE_COMPUTATION
			       : EVIDENCE_STORE;
	if (effect == EFFECT_CALL)
		return EVIDENCE_CALL;
	return effect == EFFECT_STORE ? EVIDENCE_STORE : EVIDENCE_COMPUTATION;
}

static uint64_t callee_of(const struct body_instruction *call)
{
	const struct instruction *decoded = &call->decoded;

	return decoded->displacement ? call->address + decoded->size + decoded->displacement : 0;
}

/* Even unoptimising gcc merges blocks that only jump on, such as those of "case 1: break;". */
static bool is_shared_jump(const struct body *body, uint32_t index)
{
	const struct block *block = body_block_of(body, index);
	const struct block_edge *edge = body_edge(body, block->first_edge);

	return body->subprogram->producer == PRODUCER_GCC && index == block->first && edge &&
	       (edge->kind == WAY_CASE || edge->next != NO_INDEX);
}

/* gcc gives some code no row, such as main's implicit return, and it then seems part of an arm. */
static bool inherits_position_at_join(const struct body *body, uint32_t index)
{
	const struct body_instruction *instruction = body_instruction(body, index);

	return body->subprogram->producer == PRODUCER_GCC && body_is_join(body, index) &&
	       same_line(&instruction->position, &instruction[-1].position) &&
	       instruction->position.column == instruction[-1].position.column;
}

/* A new array of the first calls that LLVM has merged from several lines, and so given none. */
static GArray *list_merged_calls(const struct body *body)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = 0; i < body->instructions->len && calls->len < MAX_MERGED_CALLS; i++) {
		const struct body_instruction *call = body_instruction(body, i);

		if (call->operation.effect == EFFECT_CALL && !call->position.line &&
		    callee_of(call))
			g_array_append_val(calls, i);
	}
	return calls;
}

/* Another copy of the call @site may be among the @merged ones, so it may have run more often. */
static void add_merged_copies(struct gatherer *gatherer, struct site site, const GArray *merged)
{
	const struct body_instruction *own = body_instruction(&gatherer->body, site.instruction);

	site.flags |= SITE_IS_SHARED;
	FOR_EACH(const uint32_t, index, merged) {
		const struct body_instruction *other = body_instruction(&gatherer->body, *index);

		site.instruction = *index;
		if (other->instance == own->instance && callee_of(other) == callee_of(own))
			gatherer_add(gatherer, site);
	}
}

void gather_instructions(struct gatherer *gatherer)
{
	g_autoptr(GArray) merged = list_merged_calls(&gatherer->body);

	for (uint32_t i = 0; i < gatherer->body.instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(&gatherer->body, i);
		struct place place = place_of_instruction(gatherer, i);
		struct site site = { .copy = place.copy, .instruction = i };
		enum code_style style;

		if (place.copy == NO_INDEX)
			continue;
		style = gatherer_copy(gatherer, place.copy)->style;
		site.edge = place.run->edge;
		site.kind = kind_of(instruction, place.run->role, style);
		if (site.kind == EVIDENCE_KINDS)
			continue;
		if (style != STYLE_UNOPTIMIZED)
			site.group =
				group_of(&instruction->position,
					 site.kind == EVIDENCE_CALL ? callee_of(instruction) : 0);
		/* What is left of a macro may be only the path that its test did not take. */
		if (site.kind >= EVIDENCE_MACRO && style != STYLE_UNOPTIMIZED &&
		    instruction->operation.effect != EFFECT_BRANCH)
			site.flags |= SITE_IS_LOOSE;
		if (style == STYLE_UNOPTIMIZED && site.kind == EVIDENCE_COMPUTATION &&
		    is_shared_jump(&gatherer->body, i))
			site.flags |= SITE_IS_SHARED;
		if (style == STYLE_UNOPTIMIZED && inherits_position_at_join(&gatherer->body, i))
			site.flags |= SITE_IS_SHARED;
		if (site.kind != EVIDENCE_CALL)
			site.flags |= SITE_MAY_REPEAT;
		if (!gatherer_is_first_in_block(gatherer, &site)) {
			if (site.kind != EVIDENCE_CALL &&
			    (site.kind < EVIDENCE_MACRO || site.flags & SITE_IS_LOOSE ||
			     style == STYLE_UNOPTIMIZED))
				continue;
			site.flags |= SITE_MAY_REPEAT;
		}
		gatherer_add(gatherer, site);
		if (site.kind == EVIDENCE_CALL && style == STYLE_LLVM)
			add_merged_copies(gatherer, site, merged);
	}
}
