// SPDX-License-Identifier: GPL-2.0-only
/* A function ran as often as any of its instances was entered. */
#include "source/piece.h"

void rule_functions(struct piece_builder *builder)
{
	const struct body *body = &builder->body;

	for (uint32_t i = 0; i < body->instances->len; i++) {
		const struct instance *instance = body_instance(body, i);
		const struct declaration *declaration = &instance->declaration;
		struct probe *probe;

		if (!instance_is_entered(instance) || !position_in_scope(&declaration->position))
			continue;
		probe = builder_add_probe(builder, PROBE_FUNCTION, declaration->position);
		probe->function.name =
			g_string_chunk_insert_const(builder->names, declaration->name);
		probe->function.has_linkage_name = declaration->has_linkage_name;
		probe->function.end_line = instance->end_line;
		probe->function.is_out_of_line = !i;
		builder_add_entries(builder, i);
	}
}
