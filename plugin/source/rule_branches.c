// SPDX-License-Identifier: GPL-2.0-only
/* Each conditional jump is a branch, unless the compiler made it for itself. */
#include "source/evidence.h"

#include "base/array.h"
#include "source/sense.h"

static bool is_compilers_own(const struct body *body, const struct block *block)
{
	if (body_instruction(body, block->last)->is_generated)
		return true;
	for (int kind = 0; kind < EDGE_KINDS; kind++) {
		uint32_t next = body_skip_jumps(body, block->next[kind]);

		if (body_block_calls(body, next, CALLEE_CHECK_FAILED) ||
		    body_block_calls(body, next, CALLEE_SLOW_PATH))
			return true;
	}
	return body_block_calls(body, block - body_block(body, 0), CALLEE_SLOW_PATH);
}

static void add_branches(struct piece_builder *builder, struct evidence_span column,
			 const enum sense *senses)
{
	const struct body *body = &builder->body;
	uint32_t ordinals[2] = { 0 };

	for (const struct evidence *evidence = column.first; evidence < column.end; evidence++) {
		const struct body_instruction *jump = body_instruction(body, evidence->run.first);
		struct probe *probe = builder_add_probe(builder, PROBE_BRANCH, evidence->position);

		enum sense sense = senses[jump->block];

		probe->branch.source_sense = sense != SENSE_UNKNOWN;
		probe->branch.ordinal = ordinals[probe->branch.source_sense]++;
		/* Inlined copies of one test may be inverted, and must still add up. */
		probe->branch.true_if_taken =
			sense ? sense == SENSE_JUMPS
			      : body->producer == PRODUCER_ASSEMBLER || !jump->is_negated;
		builder_add_node(builder, evidence->run);
	}
}

void rule_branches(struct piece_builder *builder)
{
	const struct body *body = &builder->body;
	g_autofree enum sense *senses = senses_derive(body);
	g_autoptr(GArray) all = evidence_new();

	FOR_EACH(struct block, block, body->blocks) {
		const struct body_instruction *last = body_instruction(body, block->last);

		if (last->decoded.kind == INSTRUCTION_CONDITIONAL && !is_compilers_own(body, block))
			evidence_add(all, (struct evidence){ last->position, last->instance,
							     EVIDENCE_CODE,
							     .run = { block->last, block->last } });
	}
	evidence_sort(all);
	for (struct evidence_span line = { 0 }; evidence_next_line(all, &line);)
		for (struct evidence_span column = { 0 }; evidence_next_column(line, &column);)
			add_branches(builder, column, senses);
}
