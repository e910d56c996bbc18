// SPDX-License-Identifier: GPL-2.0-only
#include "cfg/body.h"

#include "dwarf/landing_pads.h"

void image_code_init(struct image_code *code, const struct image *image, Elf *elf, GArray *symbols)
{
	*code = (struct image_code){
		.image = image,
		.landing_pads = landing_pads_read(elf),
		.callees = callees_new(image, elf, symbols),
		.constants = section_find(elf, "rodata"),
	};
}

void image_code_clear(struct image_code *code)
{
	callees_free(code->callees);
	g_array_unref(code->landing_pads);
}

void body_init(struct body *body, const struct image_code *code)
{
	*body = (struct body){
		.code = code,
		.instructions = g_array_new(FALSE, FALSE, sizeof(struct body_instruction)),
		.marks = g_array_new(FALSE, FALSE, sizeof(struct statement_mark)),
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct block)),
		.edges = g_array_new(FALSE, FALSE, sizeof(struct block_edge)),
		.tables = g_array_new(FALSE, FALSE, sizeof(struct jump_table)),
		.cases = g_array_new(FALSE, FALSE, sizeof(struct switch_case)),
		.entries = g_array_new(FALSE, TRUE, sizeof(struct instance_entries)),
		.starts = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.order = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.operations = g_new0(struct operation_cache, 1),
		.interpreter = interpreter_new(code->image->is_64_bit),
	};
}

static void for_each_array(struct body *body, void (*action)(GArray *))
{
	GArray *arrays[] = { body->instructions, body->marks,  body->blocks,
			     body->edges,	 body->tables, body->cases,
			     body->entries,	 body->starts, body->order };

	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		action(arrays[i]);
}

static void empty_array(GArray *array)
{
	g_array_set_size(array, 0);
}

void body_clear(struct body *body)
{
	for_each_array(body, g_array_unref);
	g_free(body->operations);
	g_free(body->interpreter);
}

const uint8_t *body_bytes(const struct body *body, uint32_t index)
{
	size_t left;

	return image_code_at(body->code->image, body_instruction(body, index)->address, &left);
}

/* Each row starts an instruction, which keeps the decoder in step where data lies among code. */
static void decode_part(struct body *body, const struct image *image,
			const struct instance_range *part)
{
	const struct subprogram *subprogram = body->subprogram;
	const struct code_row *rows = (const void *)subprogram->rows->data;
	size_t next = array_rank(subprogram->rows, part->start), size = 0;
	struct body_instruction instruction = { .address = part->start, .target = NO_INDEX };
	const uint8_t *code = image_code_at(image, part->start, &size);
	uint64_t end = part->start + MIN(size, part->end - part->start);

	while (code && instruction.address < end) {
		const uint8_t *bytes = code + (instruction.address - part->start);
		size_t row = next;
		uint64_t limit;

		while (next < subprogram->rows->len && rows[next].address <= instruction.address)
			instruction.position = rows[next++].position;
		limit = next < subprogram->rows->len ? MIN(rows[next].address, end) : end;
		if (!instruction_decode(bytes, limit - instruction.address, image->is_64_bit,
					&instruction.decoded)) {
			instruction.address = limit;
			continue;
		}
		/* A one-byte nop with a row of its own was asked for. */
		if (row < next && instruction.decoded.size == 1)
			instruction.decoded.is_padding = false;
		for (; row < next && subprogram->has_statement_marks; row++)
			if (rows[row].is_statement && position_in_scope(&rows[row].position))
				g_array_append_val(body->marks, ((struct statement_mark){
									body->instructions->len,
									rows[row].position }));
		instruction.operation = operation_of(body->operations, bytes, &instruction.decoded,
						     image->is_64_bit);
		g_array_append_val(body->instructions, instruction);
		instruction.address += instruction.decoded.size;
	}
}

static void decode_parts(struct body *body, const struct image *image)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct instance_range));
	uint64_t covered = 0;

	FOR_EACH(struct instance_range, range, body->subprogram->ranges)
		if (!range->instance)
			g_array_append_val(parts, *range);
	g_array_sort(parts, array_compare_addresses);
	FOR_EACH(struct instance_range, part, parts) {
		if (part->start < covered)
			continue;
		decode_part(body, image, part);
		covered = part->end;
	}
}

static void assign_instances(struct body *body)
{
	FOR_EACH(struct instance_range, range, body->subprogram->ranges)
		for (size_t i = array_rank(body->instructions, range->start);
		     i < body->instructions->len && body_instruction(body, i)->address < range->end;
		     i++)
			body_instruction(body, i)->instance = range->instance;
}

/* gcc copies the arguments of an always_inline call without a row, so with any line before. */
static void disown_arguments(struct body *body)
{
	uint32_t before = 0;

	FOR_EACH(struct code_row, row, body->subprogram->rows) {
		uint32_t index = body_find(body, row->address), first;

		if (index == NO_INDEX)
			continue;
		first = body_block_of(body, index)->first;
		if (before < first && body_instruction(body, index)->instance >
					      body_instruction(body, index - 1)->instance)
			for (uint32_t i = first; i < index; i++)
				body_instruction(body, i)->position = (struct position){ 0 };
		before = index;
	}
}

void body_decode(struct body *body, const struct subprogram *subprogram)
{
	for_each_array(body, empty_array);
	body->subprogram = subprogram;
	decode_parts(body, body->code->image);
	body->entry = body_find(body, subprogram->entry);
	assign_instances(body);
	body_read_jump_tables(body);
	body_find_blocks(body);
	if (!subprogram->is_optimized && subprogram->producer == PRODUCER_GCC &&
	    subprogram->instances->len > 1)
		disown_arguments(body);
	body_order_blocks(body);
	body_find_instance_entries(body);
}
