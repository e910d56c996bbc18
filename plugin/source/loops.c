// SPDX-License-Identifier: GPL-2.0-only
/* The line that heads a loop runs before each turn, though the first may pass none of its code. */
#include "source/evidence.h"

/* How many instructions of a loop's first block are looked at. */
#define MAX_HEAD 64

/* Whether @head starts a loop that the last instruction of @block closes, from an earlier line. */
static bool is_head(const struct body *body, const struct block *head, const struct block *block)
{
	const struct body_instruction *jump = body_instruction(body, block->last);
	bool has_later = false;

	if (head->rank > block->rank)
		return false;
	for (uint32_t i = head->first; i <= head->last && i - head->first < MAX_HEAD; i++) {
		const struct position *at = body_position_within(body, i, jump->instance);

		if (!at || at->file != jump->position.file)
			continue;
		if (at->line < jump->position.line)
			return false;
		has_later |= at->line > jump->position.line;
	}
	return has_later;
}

/* The line ran for each entry into the loop, and each time that control got to this jump. */
void builder_add_turns(struct piece_builder *builder, uint32_t index)
{
	const struct body *body = &builder->body;
	const struct body_instruction *jump = body_instruction(body, index);
	const struct block *block = body_block(body, jump->block);

	for (uint32_t kind = 0; kind < EDGE_KINDS && jump->target != NO_INDEX; kind++) {
		struct edge back = { jump->block, kind, NO_INDEX };
		uint32_t first;

		if (block->next[kind] == NO_INDEX ||
		    !is_head(body, body_block(body, block->next[kind]), block))
			continue;
		first = body_block(body, block->next[kind])->first;
		builder_add_node(builder, (struct run){ index, index });
		builder_add_node(builder, (struct run){ first, first });
		builder_add_edge(builder, &back, TERM_NO_ORIGIN);
		builder_end_group(builder);
	}
}

/* A plain "if" may be what jumps back in a rotated loop, but gcc marks only one column of it. */
void evidence_count_loop(struct piece_builder *builder, struct evidence_span line)
{
	struct evidence_span column = { 0 };
	unsigned int marked_columns = 0;

	while (evidence_next_column(line, &column) && column.first->kind == EVIDENCE_STATEMENT)
		marked_columns++;
	if (marked_columns == 1)
		return;
	for (const struct evidence *code = line.first; code < line.end; code++)
		if (code->effect == EFFECT_BRANCH)
			builder_add_turns(builder, code->run.first);
}
