// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/line_table.h"

#include <dwarf.h>

struct line_header {
	const struct line_sections *sections;
	unsigned int offset_size;
	uint16_t version;
	uint8_t instruction_size, default_is_statement, line_base, line_range, opcode_base;
	struct cursor operand_counts;
	GPtrArray *directories;
};

struct line_machine {
	const struct line_header *header;
	struct line_table *table;
	struct line_row row;
	uint32_t first_row; /* of the open sequence */
	enum line_detail detail;
	bool disordered;
};

void line_table_init(struct line_table *table)
{
	table->files = g_array_new(FALSE, TRUE, sizeof(struct line_file));
	table->rows = g_array_new(FALSE, FALSE, sizeof(struct line_row));
	table->sequences = g_array_new(FALSE, FALSE, sizeof(struct line_sequence));
}

void line_table_clear(struct line_table *table)
{
	g_array_unref(table->files);
	g_array_unref(table->rows);
	g_array_unref(table->sequences);
}

static bool read_sized(struct cursor *cursor, size_t size, uint64_t *value)
{
	*value = 0;
	return size <= sizeof(*value) && cursor_read(cursor, value, size);
}

static bool read_string_in(struct cursor *cursor, const struct line_header *header,
			   struct cursor strings, const char **text)
{
	uint64_t offset;

	return read_sized(cursor, header->offset_size, &offset) && cursor_seek(&strings, offset) &&
	       (*text = cursor_string(&strings));
}

struct form_value {
	const char *text;
	const uint8_t *digest;
	uint64_t number;
};

static bool read_form(struct cursor *cursor, const struct line_header *header, uint64_t form,
		      struct form_value *value)
{
	switch (form) {
	case DW_FORM_string:
		return (value->text = cursor_string(cursor));
	case DW_FORM_line_strp:
		return read_string_in(cursor, header, header->sections->line_str, &value->text);
	case DW_FORM_strp:
		return read_string_in(cursor, header, header->sections->str, &value->text);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return read_string_in(cursor, header, header->sections->alt_str, &value->text);
	case DW_FORM_udata:
		return cursor_uleb(cursor, &value->number);
	case DW_FORM_data1:
		return read_sized(cursor, 1, &value->number);
	case DW_FORM_data2:
		return read_sized(cursor, 2, &value->number);
	case DW_FORM_data4:
		return read_sized(cursor, 4, &value->number);
	case DW_FORM_data8:
		return read_sized(cursor, 8, &value->number);
	case DW_FORM_data16:
		value->digest = cursor->data + cursor->offset;
		return cursor_skip(cursor, MD5_SIZE);
	case DW_FORM_block:
		return cursor_uleb(cursor, &value->number) && cursor_skip(cursor, value->number);
	default:
		return false;
	}
}

static const char *directory_at(const struct line_header *header, uint64_t index)
{
	return index < header->directories->len ? header->directories->pdata[index] : NULL;
}

/* Reads DWARF 5's self-describing list of directories or of files. */
static bool read_entries(struct cursor *cursor, const struct line_header *header, GArray *entries)
{
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX], count;
	uint8_t fields;

	if (!cursor_u8(cursor, &fields))
		return false;
	for (size_t i = 0; i < fields; i++)
		if (!cursor_uleb(cursor, &contents[i]) || !cursor_uleb(cursor, &forms[i]))
			return false;
	if (!cursor_uleb(cursor, &count) || (count && !fields))
		return false;
	while (count--) {
		struct line_file entry = { 0 };

		for (size_t i = 0; i < fields; i++) {
			struct form_value value = { 0 };

			if (!read_form(cursor, header, forms[i], &value))
				return false;
			if (contents[i] == DW_LNCT_path)
				entry.name = value.text;
			else if (contents[i] == DW_LNCT_directory_index && value.number)
				entry.directory = directory_at(header, value.number);
			else if (contents[i] == DW_LNCT_MD5)
				entry.md5 = value.digest;
		}
		g_array_append_val(entries, entry);
	}
	return true;
}

static bool read_files(struct cursor *cursor, struct line_header *header, GArray *files)
{
	if (!read_entries(cursor, header, files))
		return false;
	for (size_t i = 0; i < files->len; i++)
		g_ptr_array_add(header->directories,
				(char *)g_array_index(files, struct line_file, i).name);
	g_array_set_size(files, 0);
	return read_entries(cursor, header, files);
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static bool read_old_files(struct cursor *cursor, struct line_header *header, GArray *files)
{
	const char *name;

	g_ptr_array_add(header->directories, NULL);
	while ((name = cursor_string(cursor)) && *name)
		g_ptr_array_add(header->directories, (char *)name);
	g_array_set_size(files, 1);
	while ((name = cursor_string(cursor)) && *name) {
		struct line_file file = { .name = name };
		uint64_t directory, time, size;

		if (!cursor_uleb(cursor, &directory) || !cursor_uleb(cursor, &time) ||
		    !cursor_uleb(cursor, &size))
			return false;
		file.directory = directory_at(header, directory);
		g_array_append_val(files, file);
	}
	return name;
}

/* Leaves @unit at the first opcode. */
static bool read_header(struct cursor *unit, struct line_header *header, GArray *files)
{
	struct cursor cursor;
	uint64_t length;

	if (!cursor_u16(unit, &header->version) || header->version < 2 || header->version > 5 ||
	    !cursor_skip(unit, header->version >= 5 ? 2 : 0) ||
	    !read_sized(unit, header->offset_size, &length) || !cursor_take(unit, length, &cursor))
		return false;
	if (!cursor_u8(&cursor, &header->instruction_size) ||
	    !cursor_skip(&cursor, header->version >= 4) ||
	    !cursor_u8(&cursor, &header->default_is_statement) ||
	    !cursor_u8(&cursor, &header->line_base) || !cursor_u8(&cursor, &header->line_range) ||
	    !cursor_u8(&cursor, &header->opcode_base) || !header->line_range ||
	    !header->opcode_base ||
	    !cursor_take(&cursor, header->opcode_base - 1, &header->operand_counts))
		return false;
	return (header->version >= 5 ? read_files : read_old_files)(&cursor, header, files);
}

static void start_sequence(struct line_machine *machine)
{
	machine->row = (struct line_row){
		.file = 1,
		.line = 1,
		.is_statement = machine->header->default_is_statement,
	};
	machine->first_row = machine->table->rows->len;
	machine->disordered = false;
}

static void emit_row(struct line_machine *machine)
{
	GArray *rows = machine->table->rows;

	if (rows->len > machine->first_row &&
	    machine->row.address < g_array_index(rows, struct line_row, rows->len - 1).address)
		machine->disordered = true;
	if (machine->detail == LINE_SEQUENCES && rows->len > machine->first_row + 1)
		g_array_index(rows, struct line_row, rows->len - 1) = machine->row;
	else
		g_array_append_val(rows, machine->row);
}

/* A sequence whose addresses wrap around began at a linker's tombstone, and is left out. */
static void end_sequence(struct line_machine *machine)
{
	GArray *rows = machine->table->rows;
	struct line_sequence sequence = {
		.end = machine->row.address,
		.first_row = machine->first_row,
		.row_count = rows->len - machine->first_row,
	};

	emit_row(machine);
	sequence.start = g_array_index(rows, struct line_row, sequence.first_row).address;
	if (!machine->disordered && sequence.start < sequence.end)
		g_array_append_val(machine->table->sequences, sequence);
	start_sequence(machine);
}

static bool run_extended(struct line_machine *machine, struct cursor *program)
{
	struct cursor operation;
	uint64_t length;
	uint8_t opcode;

	if (!cursor_uleb(program, &length) || !cursor_take(program, length, &operation))
		return false;
	if (!cursor_u8(&operation, &opcode))
		return true;
	if (opcode == DW_LNE_end_sequence)
		end_sequence(machine);
	return opcode != DW_LNE_set_address ||
	       read_sized(&operation, cursor_left(&operation), &machine->row.address);
}

static void advance(struct line_machine *machine, uint64_t operations)
{
	machine->row.address += operations * machine->header->instruction_size;
}

static bool run_standard(struct line_machine *machine, struct cursor *program, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	uint64_t operand = 0;
	int64_t delta = 0;
	bool ok = true;

	switch (opcode) {
	case DW_LNS_copy:
		emit_row(machine);
		break;
	case DW_LNS_advance_pc:
		ok = cursor_uleb(program, &operand);
		advance(machine, operand);
		break;
	case DW_LNS_advance_line:
		ok = cursor_sleb(program, &delta);
		machine->row.line += (uint32_t)delta;
		break;
	case DW_LNS_set_file:
		ok = cursor_uleb(program, &operand);
		machine->row.file = operand;
		break;
	case DW_LNS_set_column:
		ok = cursor_uleb(program, &operand);
		machine->row.column = operand;
		break;
	case DW_LNS_negate_stmt:
		machine->row.is_statement = !machine->row.is_statement;
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - header->opcode_base) / header->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		ok = read_sized(program, 2, &operand);
		machine->row.address += operand;
		break;
	default:
		for (size_t i = 0; ok && i < header->operand_counts.data[opcode - 1]; i++)
			ok = cursor_uleb(program, &operand);
	}
	return ok;
}

static void run_special(struct line_machine *machine, uint8_t opcode)
{
	const struct line_header *header = machine->header;
	int step = opcode - header->opcode_base;

	advance(machine, step / header->line_range);
	machine->row.line += (int8_t)header->line_base + step % header->line_range;
	emit_row(machine);
}

static bool run_program(struct line_machine *machine, struct cursor *program)
{
	uint8_t opcode;

	start_sequence(machine);
	while (cursor_u8(program, &opcode)) {
		if (opcode >= machine->header->opcode_base)
			run_special(machine, opcode);
		else if (opcode ? !run_standard(machine, program, opcode)
				: !run_extended(machine, program))
			return false;
	}
	return true;
}

bool line_table_read(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset, enum line_detail detail)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new();
	struct line_header header = { sections, .offset_size = 4, .directories = directories };
	struct line_machine machine = { .header = &header, .table = table, .detail = detail };
	struct cursor section = sections->line, unit;
	uint64_t length;

	if (!cursor_seek(&section, offset) || !read_sized(&section, 4, &length))
		return false;
	if (length == DWARF3_LENGTH_64_BIT) {
		header.offset_size = 8;
		if (!cursor_u64(&section, &length))
			return false;
	}
	return cursor_take(&section, length, &unit) && read_header(&unit, &header, table->files) &&
	       (detail == LINE_FILES || run_program(&machine, &unit));
}
