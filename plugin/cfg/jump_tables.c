// SPDX-License-Identifier: GPL-2.0-only
/* Where the indirect jump of a switch leads. A table that is not recognised leads nowhere. */
#include "cfg/body.h"

#define REGISTER_COUNT 16
#define MAX_LOOKBACK 4		  /* the scheduler may put instructions before the jump */
#define ENTRIES_PER_INSTRUCTION 8 /* keeps the time linear where many jumps share a table */

#define IS_REX_W(byte) (((byte)&0xf8) == 0x48)
#define OPCODE_ADD 0x01
#define OPCODE_LEA 0x8d

struct table {
	uint64_t address; /* first, for array_rank() */
	uint32_t jump;	  /* an instruction */
	bool is_relative; /* its entries are offsets from its own address */
};

static const uint8_t *bytes_of(const struct body *body, const struct image_code *code,
			       uint32_t index, uint8_t *size)
{
	const struct body_instruction *instruction = body_instruction(body, index);
	size_t left;

	*size = instruction->decoded.size;
	return image_code_at(code->image, instruction->address, &left);
}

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
			struct table *table)
{
	table->is_relative = size == 3 && IS_REX_W(bytes[0]) && bytes[1] == OPCODE_ADD;
	if (table->is_relative)
		table->address = loaded[register_operand(bytes)];
	else if (size >= 7 && (bytes[size - 6] & 0xc7) == 0x04 && (bytes[size - 5] & 0x87) == 0x85)
		table->address = (uint32_t)trailing_displacement(bytes, size);
	return table->address;
}

static GArray *find_tables(const struct body *body, const struct image_code *code)
{
	GArray *tables = g_array_new(FALSE, FALSE, sizeof(struct table));
	uint64_t loaded[REGISTER_COUNT] = { 0 }; /* by the last "lea ADDRESS(%rip), %register" */

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct table table = { .jump = i };
		uint8_t size;
		const uint8_t *bytes = bytes_of(body, code, i, &size);

		if (size == 7 && IS_REX_W(bytes[0]) && bytes[1] == OPCODE_LEA &&
		    (bytes[2] & 0xc7) == 0x05)
			loaded[register_operand(bytes)] =
				instruction->address + size + trailing_displacement(bytes, size);
		if (instruction->decoded.kind != INSTRUCTION_INDIRECT_JUMP)
			continue;
		for (uint32_t back = 0; back <= MIN(i, MAX_LOOKBACK) && !table.address; back++) {
			bytes = bytes_of(body, code, i - back, &size);
			if (names_table(bytes, size, loaded, &table))
				g_array_append_val(tables, table);
		}
	}
	g_array_sort(tables, array_compare_addresses);
	return tables;
}

static uint32_t read_target(const struct body *body, const struct image_code *code,
			    const struct table *table, struct cursor *entries)
{
	bool is_wide = code->image->is_64_bit && !table->is_relative;
	uint64_t entry = 0;

	if (!cursor_read(entries, &entry, is_wide ? sizeof(uint64_t) : sizeof(uint32_t)))
		return NO_INDEX;
	return body_find(body, table->is_relative ? table->address + (int32_t)entry : entry);
}

static bool has_indirect_jump(const struct body *body)
{
	FOR_EACH(struct body_instruction, instruction, body->instructions)
		if (instruction->decoded.kind == INSTRUCTION_INDIRECT_JUMP)
			return true;
	return false;
}

/* A table ends at the next one, or with an entry that is no instruction of the function. */
void body_read_jump_tables(struct body *body, const struct image_code *code)
{
	size_t budget = (size_t)ENTRIES_PER_INSTRUCTION * body->instructions->len;
	g_autofree const struct table **last_listed_in = NULL;
	g_autoptr(GArray) tables = NULL;

	if (!has_indirect_jump(body))
		return;
	tables = find_tables(body, code);
	last_listed_in = g_new0(const struct table *, body->instructions->len);
	FOR_EACH(struct table, table, tables) {
		size_t next = array_rank(tables, table->address + 1);
		struct cursor entries = code->constants.bytes;
		struct switch_case found = { .jump = table->jump };

		if (next < tables->len)
			entries.size = MIN(entries.size,
					   g_array_index(tables, struct table, next).address -
						   code->constants.address);
		if (!cursor_seek(&entries, table->address - code->constants.address))
			continue;
		for (; budget &&
		       (found.target = read_target(body, code, table, &entries)) != NO_INDEX;
		     budget--) {
			if (last_listed_in[found.target] != table)
				g_array_append_val(body->cases, found);
			last_listed_in[found.target] = table;
		}
	}
}
