// SPDX-License-Identifier: GPL-2.0-only
#include "counts/counts.h"
#include "dwarf/aliases.h"
#include "dwarf/instances.h"
#include "dwarf/sections.h"
#include "dwarf/wrappers.h"

#include <dwarf.h>

void unit_reader_init(struct unit_reader *reader, struct image_debug *debug)
{
	reader->subprograms = g_array_new(FALSE, FALSE, sizeof(struct subprogram));
	reader->debug = debug;
	reader->code_start = sections_code_start(debug->elf);
	reader->ranges = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	reader->sections = line_sections_of(debug->dwarf);
	reader->other_units =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)unit_lines_free);
}

void unit_reader_clear(struct unit_reader *reader)
{
	g_array_unref(reader->subprograms);
	g_array_unref(reader->ranges);
	g_free(reader->damaged_unit);
	g_free(reader->missing_split_file);
	g_hash_table_unref(reader->other_units);
}

/* The symbol that names code at @address, or NULL. */
static const struct image_symbol *symbol_at(GArray *symbols, uint64_t address)
{
	for (size_t i = array_rank(symbols, address); i < symbols->len; i++) {
		const struct image_symbol *symbol = &g_array_index(symbols, struct image_symbol, i);

		if (symbol->address != address)
			break;
		if (symbol->is_function || !symbol->is_local)
			return symbol;
	}
	return NULL;
}

/* A symbol's name without the suffix that marks a clone or a part. */
static const char *name_of_symbol(const struct unit *unit, const struct image_symbol *symbol)
{
	g_autofree char *name = g_strndup(symbol->name, strcspn(symbol->name + 1, ".") + 1);

	return g_string_chunk_insert_const(unit->reader->names, name);
}

/* The rest of a function that gcc has split, and the parts of a coroutine, are never called. */
static bool is_called(const struct image_symbol *symbol)
{
	static const char *const parts[] = { ".part.", ".cold", ".resume", ".destroy", ".cleanup" };

	for (size_t i = 0; symbol && i < G_N_ELEMENTS(parts); i++) {
		const char *found = strstr(symbol->name, parts[i]);

		/* Go's names have dots of their own. */
		if (found && (i < 2 || g_str_has_prefix(symbol->name, "_Z")) &&
		    !g_ascii_isalpha(found[strlen(parts[i])]))
			return false;
	}
	return true;
}

static void begin_subprogram(struct unit *unit)
{
	unit->current = unit->common;
	unit->current.instances = g_array_new(FALSE, FALSE, sizeof(struct instance));
	unit->current.ranges = g_array_new(FALSE, FALSE, sizeof(struct instance_range));
}

/* Even a function that is out of scope is kept, as it may have been folded with one that is in. */
static void finish_subprogram(struct unit *unit, const char *name)
{
	struct subprogram *subprogram = &unit->current;
	struct instance *function = subprogram_instance(subprogram, 0);
	const struct image_symbol *symbol =
		symbol_at(unit->reader->symbols, function->entry_address);

	function->is_call = is_called(symbol);
	subprogram->entry = function->entry_address;
	subprogram->name = g_string_chunk_insert_const(unit->reader->names, name ?: "");
	/* gcc gives no linkage name to a C++ function that is local to its unit. */
	if (symbol && g_str_has_prefix(symbol->name, "_Z") &&
	    !function->declaration.has_linkage_name)
		subprogram->symbol = name_of_symbol(unit, symbol);
	subprogram->is_folded = unit_lines_folded_at(unit->lines, subprogram->entry);
	subprogram_read_rows(subprogram, unit->lines);
	g_array_append_val(unit->reader->subprograms, *subprogram);
}

static void read_function(struct unit *unit, Dwarf_Die die)
{
	struct subprogram *subprogram = &unit->current;

	begin_subprogram(unit);
	if (!unit_add_instance(unit, &die, (struct instance){ .parent = NO_INDEX })) {
		subprogram_clear(subprogram);
		unit_walk(unit, &die, NO_INDEX);
		return;
	}
	FOR_EACH(struct instance_range, range, subprogram->ranges)
		g_array_append_val(unit->covered,
				   ((struct address_range){ range->start, range->end }));
	subprogram_instance(subprogram, 0)->declaration = unit_read_declaration(unit, &die);
	/* clang describes all the calls of a function only if it optimised that function. */
	if (subprogram->producer == PRODUCER_CLANG)
		subprogram->is_optimized = dwarf_hasattr(&die, DW_AT_call_all_calls) ||
					   dwarf_hasattr(&die, DW_AT_GNU_all_call_sites);
	unit_walk(unit, &die, 0);
	finish_subprogram(unit,
			  die_string(&die, DW_AT_linkage_name) ?: die_string(&die, DW_AT_name));
}

static void read_bare_function(struct unit *unit, uint64_t start, uint64_t end)
{
	const struct image_symbol *symbol = symbol_at(unit->reader->symbols, start);
	struct instance function = { .parent = NO_INDEX, .entry_address = start };
	struct instance_range range = { start, end, 0 };
	struct row_span rows = unit_lines_rows(unit->lines, start, end);

	/* Between functions that are described, code without a name is padding. */
	if (rows.first == rows.end || rows.end[-1].address < start ||
	    (!symbol && unit->covered->len))
		return;
	function.declaration =
		(struct declaration){ .name = symbol ? name_of_symbol(unit, symbol) : NULL,
				      .plain_name = "",
				      .has_linkage_name = true };
	begin_subprogram(unit);
	g_array_append_val(unit->current.instances, function);
	g_array_append_val(unit->current.ranges, range);
	finish_subprogram(unit, function.declaration.name);
}

static void read_bare_code(struct unit *unit, uint64_t start, uint64_t end)
{
	GArray *symbols = unit->reader->symbols;

	for (size_t i = array_rank(symbols, start + 1); i < symbols->len; i++) {
		uint64_t address = g_array_index(symbols, struct image_symbol, i).address;

		if (address >= end)
			break;
		if (address > start && symbol_at(symbols, address)) {
			read_bare_function(unit, start, address);
			start = address;
		}
	}
	read_bare_function(unit, start, end);
}

/* Assembly and a missing .dwo file leave code with lines but no function. Symbols divide it. */
static void read_undescribed_code(struct unit *unit)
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

static void read_producer(struct unit *unit)
{
	const char *text = die_string(&unit->die, DW_AT_producer) ?: "";
	int language = dwarf_srclang(&unit->die);
	struct subprogram *common = &unit->common;

	if (language == DW_LANG_Mips_Assembler)
		common->producer = PRODUCER_ASSEMBLER;
	else if (g_str_has_prefix(text, "GNU "))
		common->producer = PRODUCER_GCC;
	else
		common->producer = strstr(text, "clang version") ? PRODUCER_CLANG : PRODUCER_OTHER;
	common->is_c = language == DW_LANG_C89 || language == DW_LANG_C ||
		       language == DW_LANG_C99 || language == DW_LANG_C11;
	common->is_optimized =
		common->producer != PRODUCER_ASSEMBLER &&
		!(common->producer == PRODUCER_GCC && gcc_was_told_not_to_optimize(text));
	/* When gcc writes the line table itself, each row gets the column of the one before. */
	if (strstr(text, " -gno-as-loc-support"))
		FOR_EACH(struct line_row, row, unit->lines->table.rows)
			row->column = 0;
	common->has_statement_marks = common->is_optimized &&
				      (common->producer == PRODUCER_GCC || !*text) &&
				      unit_lines_mark_statements(unit->lines);
}

static void find_aliases(struct unit *unit, size_t first_subprogram)
{
	GArray *subprograms = unit->reader->subprograms;
	g_autoptr(GHashTable) aliases =
		aliases_find(unit->reader->symbols, subprograms, first_subprogram);

	if (!g_hash_table_size(aliases))
		return;
	FOR_EACH(Dwarf_Die, die, unit->functions) {
		if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) {
			struct declaration function = unit_read_declaration(unit, die);

			aliases_add(aliases, subprograms, &function);
		}
	}
}

/* The subprograms from @first_bare on have no DIE with code. A wrapper has one without. */
static void find_wrappers(struct unit *unit, size_t first_subprogram, size_t first_bare)
{
	GArray *array = unit->reader->subprograms;
	struct subprogram *all = (struct subprogram *)array->data;
	g_autoptr(GHashTable) bare = g_hash_table_new(g_str_hash, g_str_equal);
	bool has_wrapper = false;

	/* The thunks of C++ are not described either. */
	for (size_t i = first_bare; i < array->len; i++)
		if (all[i].rows && !g_str_has_prefix(all[i].name, "_ZT"))
			g_hash_table_insert(bare, (void *)all[i].name, &all[i]);
	for (size_t i = 0; i < unit->functions->len && g_hash_table_size(bare); i++) {
		Dwarf_Die *die = &g_array_index(unit->functions, Dwarf_Die, i);
		struct declaration function;
		struct subprogram *wrapper;

		if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges) ||
		    dwarf_hasattr(die, DW_AT_declaration))
			continue;
		function = unit_read_declaration(unit, die);
		wrapper = function.name ? g_hash_table_lookup(bare, function.name) : NULL;
		if (!wrapper || !function.position.file)
			continue;
		subprogram_instance(wrapper, 0)->declaration = function;
		has_wrapper = wrapper->is_wrapper = true;
	}
	if (has_wrapper)
		wrappers_find_twins(all + first_subprogram, array->len - first_subprogram,
				    unit->reader->image);
}

static void read_unit(struct unit *unit)
{
	size_t first_subprogram = unit->reader->subprograms->len, first_bare;

	read_producer(unit);
	unit_walk(unit, &unit->die, NO_INDEX);
	for (size_t i = 0; i < unit->functions->len; i++)
		read_function(unit, g_array_index(unit->functions, Dwarf_Die, i));
	if (unit->common.is_optimized)
		find_aliases(unit, first_subprogram);
	first_bare = unit->reader->subprograms->len;
	read_undescribed_code(unit);
	if (unit->common.is_optimized && unit->common.producer == PRODUCER_GCC)
		find_wrappers(unit, first_subprogram, first_bare);
}

static void open_split(struct unit *unit)
{
	struct unit_reader *reader = unit->reader;

	unit->split = split_open(reader->debug, &unit->die);
	unit->common.lacks_instances = !unit->split;
	if (!unit->split && !reader->missing_split_file)
		reader->missing_split_file =
			g_strdup(die_string(&unit->die, DW_AT_dwo_name)
					 ?: die_string(&unit->die, DW_AT_GNU_dwo_name));
}

/* Finds the entry of a unit that may have code, unlike one of types or one that dwz has made. */
static bool find_unit(Dwarf_CU *handle, Dwarf_Die *die, uint8_t *type)
{
	return !dwarf_cu_info(handle, NULL, type, die, NULL, NULL, NULL, NULL) &&
	       (*type == DW_UT_compile || *type == DW_UT_skeleton);
}

bool unit_reader_wants(const struct unit_reader *reader, Dwarf_CU *handle)
{
	AUTO(unit_lines) lines = NULL;
	Dwarf_Die die;
	uint8_t type;

	if (!reader->wants_file || !find_unit(handle, &die, &type))
		return !reader->wants_file;
	lines = unit_lines_new(&die, &reader->sections, reader->sources, UINT64_MAX);
	for (size_t i = 0; i < lines->table.files->len; i++) {
		const struct source_file *file = unit_lines_file(lines, i);

		if (file && reader->wants_file(file->path, reader->context))
			return true;
	}
	return lines->damaged;
}

bool unit_reader_has_code_at(const struct unit_reader *reader, Dwarf_CU *handle, GArray *addresses)
{
	Dwarf_Die die;
	uint8_t type;

	return find_unit(handle, &die, &type) &&
	       unit_has_lines_at(&die, &reader->sections, addresses);
}

void unit_reader_read(struct unit_reader *reader, Dwarf_CU *handle, uint32_t index)
{
	g_autoptr(GHashTable) declarations = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	g_autoptr(GArray) covered = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	AUTO(unit_lines) lines = NULL;
	struct unit unit = { reader, .common.unit = index, .declarations = declarations,
			     .functions = functions, .covered = covered };
	uint8_t type;

	if (!find_unit(handle, &unit.die, &type))
		return;
	unit.lines = lines =
		unit_lines_new(&unit.die, &reader->sections, reader->sources, reader->code_start);
	if (type == DW_UT_skeleton && lines->table.sequences->len)
		open_split(&unit);
	if (lines->table.sequences->len)
		read_unit(&unit);
	if ((unit.damaged || lines->damaged) && !reader->damaged_unit)
		reader->damaged_unit = g_strdup(dwarf_diename(&unit.die) ?: "a unit");
	split_close(unit.split);
}
