// SPDX-License-Identifier: GPL-2.0-only
/* Optimised code without markers: only the positions of the instructions are left. */
#include "source/evidence.h"

#include "base/array.h"

void rule_scheduled(struct piece_builder *builder)
{
	const struct body *body = &builder->body;
	g_autoptr(GArray) all = evidence_new();

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);

		if (!instruction->is_generated && !instruction->decoded.is_padding)
			evidence_add(all,
				     (struct evidence){ instruction->position,
							instruction->instance, .run = { i, i } });
	}
	evidence_sort(all);
	for (struct evidence_span line = { 0 }; evidence_next_line(all, &line);) {
		builder_add_probe(builder, PROBE_LINE, line.first->position);
		for (const struct evidence *e = line.first; e < line.end; e++) {
			builder_add_node(builder, e->run);
			builder_end_group(builder);
		}
	}
}
