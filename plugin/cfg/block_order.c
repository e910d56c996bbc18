// SPDX-License-Identifier: GPL-2.0-only
/* Ranks the blocks in reverse postorder. What the entry leads to gets the highest ranks. */
#include "cfg/body.h"

#define ON_STACK (NO_INDEX - 1)

struct visit {
	uint32_t block;
	uint32_t ways; /* followed so far */
};

/* Ranks what @root leads to, downwards from @next_rank, as a search leaves it. */
static void rank_from(struct body *body, uint32_t root, uint32_t *next_rank, GArray *stack)
{
	if (body_block(body, root)->rank != NO_INDEX)
		return;
	body_block(body, root)->rank = ON_STACK;
	g_array_append_val(stack, ((struct visit){ root, 0 }));
	while (stack->len) {
		struct visit *visit = &g_array_index(stack, struct visit, stack->len - 1);
		struct block *block = body_block(body, visit->block);
		uint32_t next;

		if (visit->ways == block_way_count(block)) {
			block->rank = --*next_rank;
			g_array_index(body->order, uint32_t, block->rank) = visit->block;
			g_array_set_size(stack, stack->len - 1);
			continue;
		}
		next = body_way(body, block, block_way_count(block) - ++visit->ways);
		if (next != NO_INDEX && body_block(body, next)->rank == NO_INDEX) {
			body_block(body, next)->rank = ON_STACK;
			g_array_append_val(stack, ((struct visit){ next, 0 }));
		}
	}
}

void body_order_blocks(struct body *body)
{
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct visit));
	uint32_t entry = body->entry, next_rank = body->blocks->len;

	g_array_set_size(body->order, body->blocks->len);
	FOR_EACH(struct block, block, body->blocks)
		block->rank = NO_INDEX;
	if (entry != NO_INDEX)
		rank_from(body, body_instruction(body, entry)->block, &next_rank, stack);
	for (uint32_t i = 0; i < body->blocks->len; i++)
		if (body_block(body, i)->first_edge == NO_INDEX)
			rank_from(body, i, &next_rank, stack);
	for (uint32_t i = 0; i < body->blocks->len; i++)
		rank_from(body, i, &next_rank, stack);
}
