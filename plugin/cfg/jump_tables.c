// SPDX-License-Identifier: GPL-2.0-only
/* Where the indirect jump of a switch leads. A table that is not recognised leads nowhere. */
#include "cfg/body.h"

#define REGISTER_COUNT 16
#define MAX_LOOKBACK 4		  /* the scheduler may put instructions before the jump */
#define ENTRIES_PER_INSTRUCTION 8 /* keeps the time linear where many jumps share a table */

#define IS_REX_W(byte) (((byte)&0xf8) == 0x48)
#define OPCODE_ADD 0x01
#define OPCODE_LEA 0x8d

/* Of an instruction that is REX, opcode and ModRM. */
static unsigned int register_operand(const uint8_t *bytes)
{
	return (bytes[0] & 4) << 1 | (bytes[2] >> 3 & 7);
}

static int32_t trailing_displacement(const uint8_t *bytes, uint8_t size)
{
	int32_t displacement;

	memcpy(&displacement, bytes + size - sizeof(displacement), sizeof(displacement));
	return displacement;
}

/* "add %base, %offset" or "jmp *TABLE(,%index,8)" or "mov TABLE(,%index,8), %target". */
static bool names_table(const uint8_t *bytes, uint8_t size, const uint64_t *loaded,
			struct jump_table *table)
{
	table->is_relative = size == 3 && IS_REX_W(bytes[0]) && bytes[1] == OPCODE_ADD;
	if (table->is_relative)
		table->address = loaded[register_operand(bytes)];
	else if (size >= 7 && (bytes[size - 6] & 0xc7) == 0x04 && (bytes[size - 5] & 0x87) == 0x85)
		table->address = (uint32_t)trailing_displacement(bytes, size);
	return table->address;
}

static void find_tables(struct body *body)
{
	uint64_t loaded[REGISTER_COUNT] = { 0 }; /* by the last "lea ADDRESS(%rip), %register" */

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct jump_table table = { .jump = i };
		uint8_t size = instruction->decoded.size;
		const uint8_t *bytes = body_bytes(body, i);

		if (size == 7 && IS_REX_W(bytes[0]) && bytes[1] == OPCODE_LEA &&
		    (bytes[2] & 0xc7) == 0x05)
			loaded[register_operand(bytes)] =
				instruction->address + size + trailing_displacement(bytes, size);
		if (instruction->decoded.kind != INSTRUCTION_INDIRECT_JUMP)
			continue;
		for (uint32_t back = 0; back <= MIN(i, MAX_LOOKBACK) && !table.address; back++)
			if (names_table(body_bytes(body, i - back),
					body_instruction(body, i - back)->decoded.size, loaded,
					&table))
				g_array_append_val(body->tables, table);
	}
	g_array_sort(body->tables, array_compare_addresses);
}

/* A table ends at the next one, or with an entry that is no instruction of the function. */
static uint32_t read_entry(const struct body *body, const struct jump_table *table, uint64_t index)
{
	const struct section *constants = &body->code->constants;
	size_t size = body->code->image->is_64_bit && !table->is_relative ? sizeof(uint64_t)
									  : sizeof(uint32_t);
	size_t next = array_rank(body->tables, table->address + 1);
	struct cursor entries = constants->bytes;
	uint64_t entry = 0;

	if (next < body->tables->len)
		entries.size = MIN(entries.size,
				   g_array_index(body->tables, struct jump_table, next).address -
					   constants->address);
	if (!cursor_seek(&entries, table->address - constants->address + index * size) ||
	    !cursor_read(&entries, &entry, size))
		return NO_INDEX;
	return body_find(body, table->is_relative ? table->address + (int32_t)entry : entry);
}

uint32_t body_table_entry(const struct body *body, const struct block *block, uint64_t index)
{
	const struct switch_case *first;
	uint32_t target;

	if (!block->case_count)
		return NO_INDEX;
	first = &g_array_index(body->cases, struct switch_case, block->first_case);
	target = read_entry(body, &g_array_index(body->tables, struct jump_table, first->table),
			    index);
	for (uint32_t i = 0; i < block->case_count; i++)
		if (first[i].target == target)
			return target;
	return NO_INDEX;
}

static bool has_indirect_jump(const struct body *body)
{
	FOR_EACH(struct body_instruction, instruction, body->instructions)
		if (instruction->decoded.kind == INSTRUCTION_INDIRECT_JUMP)
			return true;
	return false;
}

void body_read_jump_tables(struct body *body)
{
	size_t budget = (size_t)ENTRIES_PER_INSTRUCTION * body->instructions->len;
	g_autofree const struct jump_table **last_listed_in = NULL;

	if (!has_indirect_jump(body))
		return;
	find_tables(body);
	last_listed_in = g_new0(const struct jump_table *, body->instructions->len);
	for (uint32_t i = 0; i < body->tables->len; i++) {
		const struct jump_table *table = &g_array_index(body->tables, struct jump_table, i);
		struct switch_case found = { .jump = table->jump, .table = i };

		for (uint64_t index = 0;
		     budget && (found.target = read_entry(body, table, index)) != NO_INDEX;
		     index++, budget--) {
			if (last_listed_in[found.target] != table)
				g_array_append_val(body->cases, found);
			last_listed_in[found.target] = table;
		}
	}
}
