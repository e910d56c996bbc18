// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/instances.h"

#include "counts/counts.h"

#include <dwarf.h>

/* Of nested entries. Compilers stay far below it. */
#define MAX_DEPTH 1000
/* From a parameter to its class, through const and a pointer. */
#define MAX_QUALIFIERS 4

const char *die_string(Dwarf_Die *die, unsigned int name)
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

	if (owner == unit->die.cu || dwarf_cu_getdwarf(unit->die.cu) != reader->debug->dwarf)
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

/* gcc gives a lambda no position, but it gives one to the type of the object that it is called on.
 */
static struct position position_of_closure(struct unit *unit, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (!dwarf_formref_die(dwarf_attr_integrate(function, DW_AT_object_pointer, &attribute),
			       &die))
		return (struct position){ 0 };
	for (int i = 0; i < MAX_QUALIFIERS; i++)
		dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die);
	return position_of(unit, &die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
}

/* The variant that calls the destructor proper, and then frees the object. */
static bool is_deleting_destructor(const char *linkage_name)
{
	return linkage_name && g_str_has_prefix(linkage_name, "_Z") &&
	       g_str_has_suffix(linkage_name, "D0Ev");
}

struct declaration unit_read_declaration(struct unit *unit, Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_name);
	const char *linkage_name =
		die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);
	struct declaration declaration = {
		.name = linkage_name ?: name,
		.plain_name = "",
		.position =
			position_of(unit, die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column),
		.has_linkage_name = linkage_name,
	};

	if (!declaration.position.file && name && g_str_has_prefix(name, "operator()"))
		declaration.position = position_of_closure(unit, die);
	/* The strings of a split unit go when that is closed. */
	if (position_in_scope(&declaration.position) || !declaration.position.file) {
		GStringChunk *names = unit->reader->names;

		declaration.name = declaration.name
					   ? g_string_chunk_insert_const(names, declaration.name)
					   : NULL;
		declaration.plain_name = g_string_chunk_insert_const(names, name ?: "");
	} else {
		declaration.name = NULL;
	}
	name = name ?: linkage_name ?: "";
	if (dwarf_hasattr(die, DW_AT_trampoline) || is_deleting_destructor(linkage_name)) {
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
		return (struct declaration){ .plain_name = "" };
	declaration = g_hash_table_lookup(unit->declarations, origin.addr);
	if (!declaration) {
		declaration = g_new(struct declaration, 1);
		*declaration = unit_read_declaration(unit, &origin);
		g_hash_table_insert(unit->declarations, origin.addr, declaration);
	}
	return *declaration;
}

/* The first listed range starts at the entry. */
bool unit_add_instance(struct unit *unit, Dwarf_Die *die, struct instance instance)
{
	const struct unit_reader *reader = unit->reader;
	struct subprogram *subprogram = &unit->current;
	size_t size;

	split_read_ranges(unit->split, die, unit->reader->ranges);
	FOR_EACH(struct address_range, listed, unit->reader->ranges) {
		struct instance_range range = { listed->start, listed->end,
						subprogram->instances->len };

		if (range.start < reader->code_start || range.start > range.end ||
		    !image_code_at(reader->image, range.start, &size))
			continue;
		instance.entry_address = instance.entry_address ?: range.start;
		if (range.start < range.end)
			g_array_append_val(subprogram->ranges, range);
	}
	if (!instance.entry_address)
		return false;
	split_read_address(unit->split, die, DW_AT_entry_pc, &instance.entry_address);
	g_array_append_val(subprogram->instances, instance);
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

	instance.is_call = !is_second_half(&instance, subprogram_instance(&unit->current, parent));
	return unit_add_instance(unit, die, instance);
}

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
				walk(unit, &child, unit->current.instances->len - 1, depth + 1);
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

void unit_walk(struct unit *unit, Dwarf_Die *die, uint32_t instance)
{
	walk(unit, die, instance, 0);
}
