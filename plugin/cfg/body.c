// SPDX-License-Identifier: GPL-2.0-only
#include "cfg/body.h"

#include "base/array.h"

void body_init(struct body *body)
{
	*body = (struct body){
		.instances = g_array_new(FALSE, FALSE, sizeof(struct instance)),
		.ranges = g_array_new(FALSE, FALSE, sizeof(struct instance_range)),
		.instructions = g_array_new(FALSE, FALSE, sizeof(struct body_instruction)),
		.rows = g_array_new(FALSE, FALSE, sizeof(struct body_row)),
		.blocks = g_array_new(FALSE, FALSE, sizeof(struct block)),
		.edges = g_array_new(FALSE, FALSE, sizeof(struct edge)),
		.cases = g_array_new(FALSE, FALSE, sizeof(struct switch_case)),
		.starts = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.order = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};
}

void body_clear(struct body *body)
{
	g_array_unref(body->instances);
	g_array_unref(body->ranges);
	g_array_unref(body->instructions);
	g_array_unref(body->rows);
	g_array_unref(body->blocks);
	g_array_unref(body->edges);
	g_array_unref(body->cases);
	g_array_unref(body->starts);
	g_array_unref(body->order);
}

void body_reset(struct body *body)
{
	g_array_set_size(body->instances, 0);
	g_array_set_size(body->ranges, 0);
	g_array_set_size(body->instructions, 0);
	g_array_set_size(body->rows, 0);
	g_array_set_size(body->blocks, 0);
	g_array_set_size(body->edges, 0);
	g_array_set_size(body->cases, 0);
	g_array_set_size(body->starts, 0);
}

uint32_t body_find(const struct body *body, uint64_t address)
{
	size_t index = array_rank(body->instructions, address);

	if (index < body->instructions->len && body_instruction(body, index)->address == address)
		return index;
	return NO_INDEX;
}

/* The low bit of the opcode, which comes just before a displacement of 1 or 4 bytes. */
static bool is_negated(const uint8_t *code, const struct instruction *jump)
{
	bool is_near = jump->size >= 6 && code[jump->size - 6] == 0x0f;

	return jump->kind == INSTRUCTION_CONDITIONAL && (code[jump->size - (is_near ? 5 : 2)] & 1);
}

/* Each row starts an instruction, which keeps the decoder in step where data lies among code. */
static void decode_range(struct body *body, const struct code_facts *facts,
			 struct unit_lines *lines, const struct instance_range *range)
{
	struct row_span rows = unit_lines_rows(lines, range->start, range->end);
	struct body_instruction instruction = { .address = range->start, .target = NO_INDEX };
	size_t size = 0;
	const uint8_t *code = image_code_at(facts->image, range->start, &size);
	uint64_t end = range->start + MIN(size, range->end - range->start);

	while (code && instruction.address < end) {
		const struct line_row *row = rows.first;
		uint64_t limit;

		while (rows.first < rows.end && rows.first->address <= instruction.address)
			rows.first++;
		limit = rows.first < rows.end ? MIN(rows.first->address, end) : end;
		if (!instruction_decode(code + (instruction.address - range->start),
					limit - instruction.address, facts->image->is_64_bit,
					&instruction.decoded)) {
			instruction.address = limit;
			continue;
		}
		for (; row < rows.first && row->address == instruction.address; row++) {
			struct body_row entry = { body->instructions->len,
						  unit_lines_position(lines, row),
						  row->is_statement };

			instruction.position = entry.position;
			/* A one-byte nop with a row of its own was asked for. */
			if (body->dialect == DIALECT_SCHEDULED && instruction.decoded.size == 1)
				instruction.decoded.is_padding = false;
			g_array_append_val(body->rows, entry);
		}
		/* A row left over from the code before speaks only for a function's later parts. */
		if (row < rows.first && range->start != body_instance(body, 0)->entry_address)
			instruction.position = unit_lines_position(lines, row);
		instruction.is_negated = is_negated(code + (instruction.address - range->start),
						    &instruction.decoded);
		g_array_append_val(body->instructions, instruction);
		instruction.address += instruction.decoded.size;
	}
}

static void decode_ranges(struct body *body, const struct code_facts *facts,
			  struct unit_lines *lines)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct instance_range));
	uint64_t covered = 0;

	FOR_EACH(struct instance_range, range, body->ranges)
		if (!range->instance)
			g_array_append_val(parts, *range);
	g_array_sort(parts, array_compare_addresses);
	FOR_EACH(struct instance_range, part, parts) {
		if (part->start < covered)
			continue;
		decode_range(body, facts, lines, part);
		covered = part->end;
	}
}

static void assign_instances(struct body *body)
{
	FOR_EACH(struct instance_range, range, body->ranges)
		for (size_t i = array_rank(body->instructions, range->start);
		     i < body->instructions->len && body_instruction(body, i)->address < range->end;
		     i++)
			body_instruction(body, i)->instance = range->instance;
	FOR_EACH(struct instance, instance, body->instances)
		instance->entry = body_find(body, instance->entry_address);
}

/*
 * gcc can leave rows after a function's last instruction, where the next function begins. That
 * function's own rows start with the one closest to its declaration.
 */
static void drop_stray_rows(struct body *body)
{
	const struct instance *function = body_instance(body, 0);
	const struct position *declared = &function->declaration.position;
	struct body_row *opening = NULL;

	FOR_EACH(struct body_row, row, body->rows)
		if (row->instruction == function->entry && row->position.file == declared->file &&
		    row->position.line >= declared->line &&
		    (!opening || row->position.line < opening->position.line))
			opening = row;
	FOR_EACH(struct body_row, row, body->rows)
		if (opening && row < opening && row->instruction == function->entry)
			row->is_statement = false;
}

/* Go, assembly and lambdas lack some of a declaration; the first line of their code stands in. */
static void complete_declarations(struct body *body)
{
	FOR_EACH(struct body_instruction, instruction, body->instructions) {
		struct position *declared =
			&body_instance(body, instruction->instance)->declaration.position;

		if (!declared->file || !declared->line)
			*declared = instruction->position;
	}
}

static void extend_instance(struct instance *instance, const struct position *position)
{
	if (position->file == instance->declaration.position.file)
		instance->end_line = MAX(instance->end_line, position->line);
}

static void find_end_lines(struct body *body)
{
	FOR_EACH(struct instance, instance, body->instances) {
		extend_instance(instance, &instance->declaration.position);
		if (instance->parent != NO_INDEX)
			extend_instance(body_instance(body, instance->parent), &instance->call);
	}
	FOR_EACH(struct body_instruction, instruction, body->instructions)
		extend_instance(body_instance(body, instruction->instance), &instruction->position);
}

/* gcc copies the arguments of an always_inline call without a row, so with any line before. */
static void disown_arguments(struct body *body)
{
	uint32_t before = 0;

	FOR_EACH(struct body_row, row, body->rows) {
		struct body_instruction *at = body_instruction(body, row->instruction);
		uint32_t first = body_block(body, at->block)->first;

		if (before < first && at->instance > at[-1].instance)
			for (uint32_t i = first; i < row->instruction; i++)
				body_instruction(body, i)->position = (struct position){ 0 };
		before = row->instruction;
	}
}

static bool has_lines(const struct body *body)
{
	FOR_EACH(struct body_instruction, instruction, body->instructions)
		if (instruction->position.file && !instruction->decoded.is_padding)
			return true;
	return false;
}

bool body_decode(struct body *body, const struct code_facts *facts, struct unit_lines *lines)
{
	decode_ranges(body, facts, lines);
	if (!has_lines(body))
		return false;
	assign_instances(body);
	drop_stray_rows(body);
	complete_declarations(body);
	find_end_lines(body);
	body_build_flow(body, facts);
	if (body->dialect == DIALECT_PLAIN && producer_is_gcc(body->producer))
		disown_arguments(body);
	body_rank_blocks(body);
	body_find_starts(body);
	return true;
}

const struct position *body_position_within(const struct body *body, uint32_t index,
					    uint32_t instance)
{
	const struct body_instruction *instruction = body_instruction(body, index);
	const struct position *position = &instruction->position;
	uint32_t inner = instruction->instance;

	for (; inner > instance; inner = body_instance(body, inner)->parent)
		position = &body_instance(body, inner)->call;
	return inner == instance ? position : NULL;
}
