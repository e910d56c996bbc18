// SPDX-License-Identifier: GPL-2.0-only
/*
 * A macro from a header that we did not find, such as g_return_if_fail(), reads like a call. But a
 * call makes no choice. So where a statement that is only a call has a conditional jump at its
 * start, it is such a macro: not all of its code need run, and it may leave the function.
 */
#include "source/gatherer.h"

void gather_hidden_macros(struct gatherer *gatherer)
{
	FOR_EACH(const struct block, block, gatherer->body.blocks) {
		const struct body_instruction *last =
			body_instruction(&gatherer->body, block->last);
		struct place place = place_of_instruction(gatherer, block->last);
		struct token_run macro;

		if (last->decoded.kind != INSTRUCTION_CONDITIONAL || last->is_generated ||
		    place.copy == NO_INDEX || place.run->role != ROLE_CODE || place.run->is_macro ||
		    place.run->line != last->position.line ||
		    (last->position.column && place.run->column != last->position.column) ||
		    !(flow_edge(gatherer_copy(gatherer, place.copy)->function->graph,
				place.run->edge)
			      ->flags &
		      EDGE_IS_CALL))
			continue;
		macro = *place.run;
		macro.role = ROLE_MACRO_LOOP;
		macro.is_macro = true;
		macro.statement = NO_CONDITION;
		g_hash_table_insert(gatherer->hidden_macros, (void *)place.run,
				    g_memdup2(&macro, sizeof(macro)));
		gatherer_add(gatherer, (struct site){ .copy = place.copy,
						      .edge = macro.edge,
						      .instruction = block->last,
						      .kind = EVIDENCE_MAY_LEAVE });
	}
}
