// SPDX-License-Identifier: GPL-2.0-only
/* A function ran as often as any of its instances was entered. */
#include "source/piece.h"

#include "base/array.h"

void rule_functions(struct piece_builder *builder)
{
	const struct body *body = &builder->body;
	g_autofree uint32_t *end_lines = g_new0(uint32_t, body->instances->len);

	FOR_EACH(struct body_instruction, instruction, body->instructions) {
		const struct instance *instance = body_instance(body, instruction->instance);
		uint32_t *end_line = &end_lines[instruction->instance];

		if (instruction->position.file == instance->declaration.position.file)
			*end_line = MAX(*end_line, instruction->position.line);
	}
	for (uint32_t i = 0; i < body->instances->len; i++) {
		const struct instance *instance = body_instance(body, i);
		const struct declaration *declaration = &instance->declaration;
		struct probe *probe;

		if (!instance->is_call || instance->entry == NO_INDEX || !declaration->name ||
		    declaration->is_artificial || !position_in_scope(&declaration->position))
			continue;
		probe = builder_add_probe(builder, PROBE_FUNCTION, declaration->position);
		probe->function.name =
			g_string_chunk_insert_const(builder->names, declaration->name);
		probe->function.has_linkage_name = declaration->has_linkage_name;
		probe->function.end_line = MAX(end_lines[i], declaration->position.line);
		builder_add_entries(builder, i);
	}
}
