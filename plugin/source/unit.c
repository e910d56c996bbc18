// SPDX-License-Identifier: GPL-2.0-only
#include "source/unit.h"

#include "base/array.h"
#include "source/aliases.h"

#include <dwarf.h>

/* Of nested entries. Compilers stay far below it. */
#define MAX_DEPTH 1000

struct unit {
	struct unit_reader *reader;
	struct body *body;
	Dwarf_Die die; /* the split unit's, if there is one */
	uint32_t index;
	struct unit_lines *lines;
	enum dialect dialect;
	GHashTable *declarations; /* by the address of the abstract origin */
	GArray *functions;	  /* Dwarf_Die: found inside the function being read */
	GArray *covered;	  /* struct address_range: the code of the functions so far */
	bool damaged;
};

void unit_reader_init(struct unit_reader *reader, Dwarf *dwarf, GStringChunk *names)
{
	reader->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
	reader->dwarf = dwarf;
	reader->sections = line_sections_of(dwarf);
	reader->other_units =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_lines_free);
	builder_init(&reader->builder, names);
}

void unit_reader_clear(struct unit_reader *reader)
{
	g_array_unref(reader->pieces);
	g_free(reader->damaged_unit);
	g_free(reader->missing_split_file);
	g_hash_table_unref(reader->other_units);
	builder_clear(&reader->builder);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

/* With LTO or dwz, an attribute may lie in another unit and count that unit's files. */
static struct unit_lines *lines_of(struct unit *unit, Dwarf_CU *owner)
{
	struct unit_reader *reader = unit->reader;
	struct unit_lines *lines;
	Dwarf_Die die;

	if (owner == unit->die.cu || dwarf_cu_getdwarf(unit->die.cu) != reader->dwarf)
		return unit->lines;
	lines = g_hash_table_lookup(reader->other_units, owner);
	if (!lines && !dwarf_cu_info(owner, NULL, NULL, &die, NULL, NULL, NULL, NULL)) {
		struct line_sections sections = line_sections_of(dwarf_cu_getdwarf(owner));

		lines = unit_lines_new(&die, &sections, reader->sources, UINT64_MAX);
		lines->directory = lines->directory ?: unit->lines->directory;
		g_hash_table_insert(reader->other_units, owner, lines);
	}
	return lines ?: unit->lines;
}

static struct position position_of(struct unit *unit, Dwarf_Die *die, unsigned int file_name,
				   unsigned int line_name, unsigned int column_name)
{
	struct position position = { NULL, number_of(die, line_name), number_of(die, column_name) };
	Dwarf_Attribute attribute;
	Dwarf_Word index;

	if (position.line &&
	    !dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &index))
		position.file = unit_lines_file(lines_of(unit, attribute.cu), index);
	return position.file ? position : (struct position){ 0 };
}

static struct declaration read_declaration(struct unit *unit, Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_name);
	const char *linkage_name =
		string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
	struct declaration declaration = {
		.name = linkage_name ?: name,
		.position =
			position_of(unit, die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column),
		.has_linkage_name = linkage_name,
	};

	name = name ?: linkage_name ?: "";
	if (dwarf_hasattr(die, DW_AT_trampoline)) {
		declaration.is_artificial = declaration.is_implicit = true;
	} else if (dwarf_hasattr_integrate(die, DW_AT_artificial) &&
		   !g_str_has_prefix(name, "operator()")) { /* gcc calls a lambda artificial */
		declaration.is_artificial = true;
		declaration.is_implicit = dwarf_hasattr_integrate(die, DW_AT_object_pointer) ||
					  g_str_has_prefix(name, "_GLOBAL__") ||
					  g_str_has_prefix(name, "__static_initialization");
	}
	return declaration;
}

static struct declaration inlined_declaration(struct unit *unit, Dwarf_Die *die)
{
	struct declaration *declaration;
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin))
		return (struct declaration){ 0 };
	declaration = g_hash_table_lookup(unit->declarations, origin.addr);
	if (!declaration) {
		declaration = g_new(struct declaration, 1);
		*declaration = read_declaration(unit, &origin);
		g_hash_table_insert(unit->declarations, origin.addr, declaration);
	}
	return *declaration;
}

/* Adds @instance unless it has no live code. Its first listed range starts at its entry. */
static bool add_instance(struct unit *unit, Dwarf_Die *die, struct instance instance)
{
	const struct code_facts *facts = unit->reader->facts;
	struct body *body = unit->body;
	struct instance_range range = { .instance = body->instances->len };
	Dwarf_Attribute attribute;
	ptrdiff_t offset = 0;
	Dwarf_Addr base;
	size_t size;

	while ((offset = dwarf_ranges(die, offset, &base, &range.start, &range.end)) > 0) {
		if (range.start < facts->code_start || range.start > range.end ||
		    !image_code_at(facts->image, range.start, &size))
			continue;
		instance.entry_address = instance.entry_address ?: range.start;
		if (range.start < range.end)
			g_array_append_val(body->ranges, range);
	}
	if (!instance.entry_address)
		return false;
	dwarf_formaddr(dwarf_attr(die, DW_AT_entry_pc, &attribute), &instance.entry_address);
	g_array_append_val(body->instances, instance);
	return true;
}

/* gcc describes the second half of a function that it split as inlined into the first. */
static bool is_second_half(const struct instance *instance, const struct instance *parent)
{
	const struct position *declared = &instance->declaration.position;

	return same_position(declared, &parent->declaration.position) &&
	       (!instance->call.file || same_position(&instance->call, declared));
}

static bool add_inlined(struct unit *unit, Dwarf_Die *die, uint32_t parent)
{
	struct instance instance = {
		.declaration = inlined_declaration(unit, die),
		.call = position_of(unit, die, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column),
		.parent = parent,
	};

	instance.is_call = !is_second_half(&instance, body_instance(unit->body, parent));
	return add_instance(unit, die, instance);
}

/* Collects the functions below @die, and the inlined copies in @instance unless it is NO_INDEX. */
static void walk(struct unit *unit, Dwarf_Die *die, uint32_t instance, unsigned int depth)
{
	Dwarf_Die child;
	int status = depth < MAX_DEPTH ? dwarf_child(die, &child) : -1;

	for (; !status; status = dwarf_siblingof(&child, &child)) {
		switch (dwarf_tag(&child)) {
		case DW_TAG_subprogram:
			if (!dwarf_hasattr(&child, DW_AT_declaration))
				g_array_append_val(unit->functions, child);
			break;
		case DW_TAG_inlined_subroutine:
			if (instance != NO_INDEX && add_inlined(unit, &child, instance))
				walk(unit, &child, unit->body->instances->len - 1, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			walk(unit, &child, instance, depth + 1);
			break;
		default:
			break;
		}
	}
	unit->damaged |= status < 0;
}

static const struct image_symbol *symbol_at(const struct code_facts *facts, uint64_t address)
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

static void add_piece(struct unit *unit)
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
	if (!add_instance(unit, &die, (struct instance){ .parent = NO_INDEX })) {
		walk(unit, &die, NO_INDEX, 0);
		return;
	}
	FOR_EACH(struct instance_range, range, body->ranges)
		g_array_append_val(unit->covered,
				   ((struct address_range){ range->start, range->end }));
	body_instance(body, 0)->declaration = read_declaration(unit, &die);
	body->dialect = dialect_of_function(unit, &die);
	body->has_other_copies = dwarf_hasattr(&die, DW_AT_abstract_origin);
	walk(unit, &die, 0, 0);
	add_piece(unit);
}

static void read_bare_function(struct unit *unit, uint64_t start, uint64_t end)
{
	const struct image_symbol *symbol = symbol_at(unit->reader->facts, start);
	struct instance function = { .parent = NO_INDEX, .entry_address = start };
	struct instance_range range = { start, end, 0 };
	struct row_span rows = unit_lines_rows(unit->lines, start, end);
	g_autofree char *name = NULL;

	if (rows.first == rows.end || rows.end[-1].address < start)
		return;
	if (symbol)
		function.declaration.name = name =
			g_strndup(symbol->name, strcspn(symbol->name + 1, ".") + 1);
	function.declaration.has_linkage_name = true;
	body_reset(unit->body);
	g_array_append_val(unit->body->instances, function);
	g_array_append_val(unit->body->ranges, range);
	unit->body->dialect = unit->dialect;
	unit->body->has_other_copies = true;
	add_piece(unit);
}

static void read_bare_code(struct unit *unit, uint64_t start, uint64_t end)
{
	const struct code_facts *facts = unit->reader->facts;

	for (size_t i = array_rank(facts->symbols, start + 1); i < facts->symbols->len; i++) {
		uint64_t address = g_array_index(facts->symbols, struct image_symbol, i).address;

		if (address >= end)
			break;
		if (address > start && symbol_at(facts, address)) {
			read_bare_function(unit, start, address);
			start = address;
		}
	}
	read_bare_function(unit, start, end);
}

/* Assembly, -g1 and a missing .dwo leave code with lines but no function: symbols divide it. */
static void read_remainder(struct unit *unit)
{
	GArray *covered = unit->covered;
	uint64_t done = 0;
	size_t next = 0;

	g_array_sort(covered, array_compare_addresses);
	FOR_EACH(struct line_sequence, sequence, unit->lines->table.sequences) {
		done = MAX(done, sequence->start);
		while (done < sequence->end) {
			struct address_range taken = { sequence->end, sequence->end };

			if (next < covered->len &&
			    g_array_index(covered, struct address_range, next).start <
				    sequence->end)
				taken = g_array_index(covered, struct address_range, next++);
			if (done < taken.start)
				read_bare_code(unit, done, taken.start);
			done = MAX(done, taken.end);
		}
	}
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
	const char *text = string_of(&unit->die, DW_AT_producer) ?: "";
	enum producer producer = unit->body->producer = producer_of(&unit->die, text);
	bool is_gcc = producer == PRODUCER_GCC_C || producer == PRODUCER_GCC_CXX;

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
			struct declaration function = read_declaration(unit, die);

			aliases_match(aliases, &function);
		}
	}
}

static void read_unit(struct unit *unit)
{
	size_t first_piece = unit->reader->pieces->len;

	choose_dialect(unit);
	walk(unit, &unit->die, NO_INDEX, 0);
	for (size_t i = 0; i < unit->functions->len; i++)
		read_function(unit, g_array_index(unit->functions, Dwarf_Die, i));
	if (unit->dialect != DIALECT_PLAIN && unit->reader->pieces->len > first_piece)
		find_folded(unit, first_piece);
	read_remainder(unit);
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
	else if (type == DW_UT_skeleton && lines->table.sequences->len &&
		 !reader->missing_split_file)
		reader->missing_split_file =
			g_strdup(string_of(&unit.die, DW_AT_dwo_name)
					 ?: string_of(&unit.die, DW_AT_GNU_dwo_name));
	if (lines->table.sequences->len)
		read_unit(&unit);
	if ((unit.damaged || lines->damaged) && !reader->damaged_unit)
		reader->damaged_unit = g_strdup(dwarf_diename(&unit.die) ?: "a unit");
}
