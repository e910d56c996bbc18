// SPDX-License-Identifier: GPL-2.0-only
#include "source/unit_parts.h"

#include "base/array.h"
#include "source/aliases.h"

#include <dwarf.h>

void unit_reader_init(struct unit_reader *reader, struct image_debug *debug, GStringChunk *names)
{
	reader->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
	reader->debug = debug;
	reader->ranges = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	reader->sections = line_sections_of(debug->dwarf);
	reader->other_units =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_lines_free);
	builder_init(&reader->builder, names);
}

void unit_reader_clear(struct unit_reader *reader)
{
	g_array_unref(reader->pieces);
	g_array_unref(reader->ranges);
	g_free(reader->damaged_unit);
	g_free(reader->missing_split_file);
	g_hash_table_unref(reader->other_units);
	builder_clear(&reader->builder);
}

const struct image_symbol *symbol_at(const struct code_facts *facts, uint64_t address)
{
	for (size_t i = array_rank(facts->symbols, address); i < facts->symbols->len; i++) {
		const struct image_symbol *symbol =
			&g_array_index(facts->symbols, struct image_symbol, i);

		if (symbol->address != address)
			break;
		if (symbol->is_function || !symbol->is_local)
			return symbol;
	}
	return NULL;
}

/* gcc gives no linkage name to a C++ function that is local to its unit. */
static const char *mangled_name(struct unit *unit, const struct image_symbol *symbol)
{
	g_autofree char *name = NULL;

	if (!symbol || !g_str_has_prefix(symbol->name, "_Z") ||
	    body_instance(unit->body, 0)->declaration.has_linkage_name)
		return NULL;
	name = g_strndup(symbol->name, strcspn(symbol->name, "."));
	return g_string_chunk_insert_const(unit->reader->builder.names, name);
}

static bool has_code_in_scope(struct unit *unit)
{
	FOR_EACH(struct instance_range, range, unit->body->ranges) {
		struct row_span rows;

		if (range->instance)
			break;
		rows = unit_lines_rows(unit->lines, range->start, range->end);
		for (; rows.first < rows.end; rows.first++) {
			struct position position = unit_lines_position(unit->lines, rows.first);

			if (position_in_scope(&position) ||
			    focus_has(unit->reader->focus, &position))
				return true;
		}
	}
	return position_in_scope(&body_instance(unit->body, 0)->declaration.position);
}

static void apply_rules(struct piece_builder *builder)
{
	if (builder->body.dialect == DIALECT_PLAIN)
		rule_entries(builder);
	else
		rule_optimized(builder);
	rule_functions(builder);
	rule_branches(builder);
}

void unit_add_piece(struct unit *unit)
{
	struct unit_reader *reader = unit->reader;
	struct body *body = unit->body;
	struct instance *function = body_instance(body, 0);
	const struct image_symbol *symbol = symbol_at(reader->facts, function->entry_address);
	struct piece piece = { .entry = function->entry_address, .unit = unit->index };

	function->is_call = !symbol || !(strstr(symbol->name, ".part.") ||
					 g_str_has_suffix(symbol->name, ".cold"));
	body->is_specialized =
		symbol && (strstr(symbol->name, ".constprop.") ||
			   strstr(symbol->name, ".specialized.") || !function->is_call);
	if (has_code_in_scope(unit) && body_decode(body, reader->facts, unit->lines)) {
		piece.start = body_instruction(body, 0)->address;
		piece.end = body_instruction(body, body->instructions->len - 1)->address + 1;
		piece.symbol = mangled_name(unit, symbol);
		piece.is_optimized = body->dialect != DIALECT_PLAIN;
		if (reader->focus)
			piece.sightings =
				focus_sightings(reader->focus, body, reader->builder.names);
		apply_rules(&reader->builder);
		builder_finish(&reader->builder, &piece);
	}
	/* Even a function that is out of scope may have been folded with one that is in it. */
	piece.declared = function->declaration.position;
	piece.name = g_string_chunk_insert_const(reader->builder.names,
						 function->declaration.name ?: "");
	piece.is_folded = unit_lines_folded_at(unit->lines, piece.entry);
	g_array_append_val(reader->pieces, piece);
}

/* clang describes all the calls of a function only if it optimised that function. */
static enum dialect dialect_of_function(const struct unit *unit, Dwarf_Die *die)
{
	if (unit->body->producer == PRODUCER_CLANG && !dwarf_hasattr(die, DW_AT_call_all_calls) &&
	    !dwarf_hasattr(die, DW_AT_GNU_all_call_sites))
		return DIALECT_PLAIN;
	return unit->dialect;
}

static void read_function(struct unit *unit, Dwarf_Die die)
{
	struct body *body = unit->body;

	body_reset(body);
	if (!unit_add_instance(unit, &die, (struct instance){ .parent = NO_INDEX })) {
		unit_walk(unit, &die, NO_INDEX);
		return;
	}
	FOR_EACH(struct instance_range, range, body->ranges)
		g_array_append_val(unit->covered,
				   ((struct address_range){ range->start, range->end }));
	body_instance(body, 0)->declaration = unit_read_declaration(unit, &die);
	body->dialect = dialect_of_function(unit, &die);
	body->has_other_copies = dwarf_hasattr(&die, DW_AT_abstract_origin);
	unit_walk(unit, &die, 0);
	unit_add_piece(unit);
}

/* gcc lists its options, unless told not to. The last -O counts. */
static bool gcc_was_told_not_to_optimize(const char *producer)
{
	const char *option = g_strrstr(producer, " -O");

	return option ? option[strlen(" -O")] == '0' : strstr(producer, " -") != NULL;
}

static enum producer producer_of(Dwarf_Die *unit, const char *text)
{
	if (dwarf_srclang(unit) == DW_LANG_Mips_Assembler)
		return PRODUCER_ASSEMBLER;
	if (g_str_has_prefix(text, "GNU C") && text[strlen("GNU C")] != '+')
		return PRODUCER_GCC_C;
	if (g_str_has_prefix(text, "GNU "))
		return PRODUCER_GCC_CXX;
	return strstr(text, "clang version") ? PRODUCER_CLANG : PRODUCER_OTHER;
}

static void choose_dialect(struct unit *unit)
{
	const char *text = die_string(&unit->die, DW_AT_producer) ?: "";
	enum producer producer = unit->body->producer = producer_of(&unit->die, text);
	bool is_gcc = producer_is_gcc(producer);

	if (producer == PRODUCER_ASSEMBLER || (is_gcc && gcc_was_told_not_to_optimize(text)))
		unit->dialect = DIALECT_PLAIN;
	else if ((is_gcc || !*text) && unit_lines_mark_statements(unit->lines))
		unit->dialect = DIALECT_MARKERS;
	else
		unit->dialect = DIALECT_SCHEDULED;
}

/* Looks among the pieces from @first on. */
static void find_folded(struct unit *unit, size_t first)
{
	GArray *pieces = unit->reader->pieces;
	g_autoptr(GHashTable) aliases =
		aliases_find(unit->reader->facts->symbols,
			     &g_array_index(pieces, struct piece, first), pieces->len - first);

	if (!g_hash_table_size(aliases))
		return;
	FOR_EACH(Dwarf_Die, die, unit->functions) {
		if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) {
			struct declaration function = unit_read_declaration(unit, die);

			aliases_match(aliases, &function);
		}
	}
}

static void read_unit(struct unit *unit)
{
	size_t first_piece = unit->reader->pieces->len;

	choose_dialect(unit);
	unit_walk(unit, &unit->die, NO_INDEX);
	for (size_t i = 0; i < unit->functions->len; i++)
		read_function(unit, g_array_index(unit->functions, Dwarf_Die, i));
	if (unit->dialect != DIALECT_PLAIN && unit->reader->pieces->len > first_piece)
		find_folded(unit, first_piece);
	unit_read_remainder(unit);
	if (unit->lacks_split && unit->reader->pieces->len > first_piece)
		pieces_doubt_copies(&g_array_index(unit->reader->pieces, struct piece, first_piece),
				    unit->reader->pieces->len - first_piece);
}

static void open_split(struct unit *unit)
{
	struct unit_reader *reader = unit->reader;

	unit->split = split_open(reader->debug, &unit->die);
	unit->lacks_split = !unit->split;
	if (unit->lacks_split && !reader->missing_split_file)
		reader->missing_split_file =
			g_strdup(die_string(&unit->die, DW_AT_dwo_name)
					 ?: die_string(&unit->die, DW_AT_GNU_dwo_name));
}

void unit_reader_read(struct unit_reader *reader, Dwarf_CU *handle, uint32_t index)
{
	g_autoptr(GHashTable) declarations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	AUTO(unit_lines) lines = NULL;
	struct unit unit = { reader,
			     &reader->builder.body,
			     .index = index,
			     .declarations = declarations,
			     .functions = functions,
			     .covered = covered };
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(handle, NULL, &type, &unit.die, &split, NULL, NULL, NULL) ||
	    (type != DW_UT_compile && type != DW_UT_skeleton))
		return;
	unit.lines = lines = unit_lines_new(&unit.die, &reader->sections, reader->sources,
					    reader->facts->code_start);
	if (type == DW_UT_skeleton && split.addr)
		unit.die = split;
	else if (type == DW_UT_skeleton && lines->table.sequences->len)
		open_split(&unit);
	if (lines->table.sequences->len)
		read_unit(&unit);
	if ((unit.damaged || lines->damaged) && !reader->damaged_unit)
		reader->damaged_unit = g_strdup(dwarf_diename(&unit.die) ?: "a unit");
	split_close(unit.split);
}
