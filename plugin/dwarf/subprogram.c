// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/subprogram.h"

#include "dwarf/unit_lines.h"

void subprogram_clear(void *pointer)
{
	struct subprogram *subprogram = pointer;

	g_clear_pointer(&subprogram->instances, g_array_unref);
	g_clear_pointer(&subprogram->ranges, g_array_unref);
	g_clear_pointer(&subprogram->rows, g_array_unref);
}

/*
 * In C++ most instances are the standard library's, inside one another. Those that neither are in
 * scope, nor are called from there, nor hold any that is, are merged into their parents.
 */
static void drop_foreign_instances(struct subprogram *subprogram)
{
	uint32_t count = subprogram->instances->len, kept = 0, kept_ranges = 0;
	g_autofree uint32_t *places = g_new0(uint32_t, count);

	for (uint32_t i = count; i--;) {
		const struct instance *instance = subprogram_instance(subprogram, i);

		places[i] |= !i || position_in_scope(&instance->declaration.position) ||
			     position_in_scope(&instance->call);
		if (i)
			places[instance->parent] |= places[i];
	}
	for (uint32_t i = 0; i < count; i++) {
		struct instance instance = *subprogram_instance(subprogram, i);

		places[i] = places[i] ? kept : NO_INDEX;
		if (places[i] == NO_INDEX)
			continue;
		instance.parent = i ? places[instance.parent] : NO_INDEX;
		*subprogram_instance(subprogram, kept++) = instance;
	}
	g_array_set_size(subprogram->instances, kept);
	FOR_EACH(struct instance_range, range, subprogram->ranges) {
		range->instance = places[range->instance];
		if (range->instance != NO_INDEX)
			g_array_index(subprogram->ranges, struct instance_range, kept_ranges++) =
				*range;
	}
	g_array_set_size(subprogram->ranges, kept_ranges);
}

static void read_part(struct subprogram *subprogram, struct unit_lines *lines,
		      const struct instance_range *part)
{
	struct row_span rows = unit_lines_rows(lines, part->start, part->end);
	bool was_in_scope = true;

	for (const struct line_row *line = rows.first; line < rows.end; line++) {
		struct code_row row = { MAX(line->address, part->start),
					unit_lines_position(lines, line), 0,
					line->is_statement && line->address >= part->start };
		bool in_scope = position_in_scope(&row.position);

		/* A row left over from the code before speaks only for a function's later parts. */
		if (line->address < part->start && part->start == subprogram->entry)
			continue;
		if (in_scope || was_in_scope)
			g_array_append_val(subprogram->rows, row);
		was_in_scope = in_scope;
	}
}

static void read_parts(struct subprogram *subprogram, struct unit_lines *lines)
{
	g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct instance_range));

	FOR_EACH(struct instance_range, range, subprogram->ranges)
		if (!range->instance)
			g_array_append_val(parts, *range);
	g_array_sort(parts, array_compare_addresses);
	FOR_EACH(struct instance_range, part, parts) {
		if (part->start < subprogram->end)
			continue;
		read_part(subprogram, lines, part);
		subprogram->start = subprogram->start ?: part->start;
		subprogram->end = part->end;
	}
}

static void assign_instances(struct subprogram *subprogram)
{
	GArray *rows = subprogram->rows;

	FOR_EACH(struct instance_range, range, subprogram->ranges)
		for (size_t i = array_rank(rows, range->start);
		     i < rows->len && g_array_index(rows, struct code_row, i).address < range->end;
		     i++)
			g_array_index(rows, struct code_row, i).instance = range->instance;
}

/*
 * gcc can leave rows after a function's last instruction, where the next function begins. That
 * function's own rows start with the one closest to its declaration.
 */
static void drop_stray_rows(struct subprogram *subprogram)
{
	const struct position *declared = &subprogram_instance(subprogram, 0)->declaration.position;
	size_t first = array_rank(subprogram->rows, subprogram->entry);
	size_t end = array_rank(subprogram->rows, subprogram->entry + 1), opening = end;
	const struct code_row *rows = (const void *)subprogram->rows->data;

	for (size_t i = first; i < end; i++)
		if (rows[i].position.file == declared->file &&
		    rows[i].position.line >= declared->line &&
		    (opening == end || rows[i].position.line < rows[opening].position.line))
			opening = i;
	if (opening < end)
		g_array_remove_range(subprogram->rows, first, opening - first);
}

/* Go, assembly and lambdas lack some of a declaration; the first line of their code stands in. */
static void complete_declarations(struct subprogram *subprogram, struct unit_lines *lines)
{
	FOR_EACH(struct instance, instance, subprogram->instances) {
		struct position *declared = &instance->declaration.position;
		struct row_span rows = { 0 };

		if (!declared->file)
			rows = unit_lines_rows(lines, instance->entry_address,
					       instance->entry_address + 1);
		if (rows.first < rows.end)
			*declared = unit_lines_position(lines, rows.end - 1);
	}
}

static bool has_code_in_scope(const struct subprogram *subprogram)
{
	FOR_EACH(struct code_row, row, subprogram->rows)
		if (position_in_scope(&row->position))
			return true;
	FOR_EACH(struct instance, instance, subprogram->instances)
		if (subprogram->rows->len && position_in_scope(&instance->declaration.position))
			return true;
	return false;
}

static void shrink_to_fit(GArray **array)
{
	GArray *copy =
		g_array_sized_new(FALSE, FALSE, g_array_get_element_size(*array), (*array)->len);

	g_array_append_vals(copy, (*array)->data, (*array)->len);
	g_array_unref(*array);
	*array = copy;
}

void subprogram_read_rows(struct subprogram *subprogram, struct unit_lines *lines)
{
	subprogram->rows = g_array_new(FALSE, FALSE, sizeof(struct code_row));
	complete_declarations(subprogram, lines);
	subprogram->declared = subprogram_instance(subprogram, 0)->declaration.position;
	read_parts(subprogram, lines);
	if (!has_code_in_scope(subprogram)) {
		subprogram_clear(subprogram);
		return;
	}
	drop_foreign_instances(subprogram);
	drop_stray_rows(subprogram);
	assign_instances(subprogram);
	shrink_to_fit(&subprogram->instances);
	shrink_to_fit(&subprogram->ranges);
}
