// SPDX-License-Identifier: GPL-2.0-only
/* Assembly, -g1 and a missing .dwo leave code with lines but no function: symbols divide it. */
#include "source/unit_parts.h"

#include "base/array.h"

static void read_bare_function(struct unit *unit, uint64_t start, uint64_t end)
{
	const struct image_symbol *symbol = symbol_at(unit->reader->facts, start);
	struct instance function = { .parent = NO_INDEX, .entry_address = start };
	struct instance_range range = { start, end, 0 };
	struct row_span rows = unit_lines_rows(unit->lines, start, end);
	g_autofree char *name = NULL;

	if (rows.first == rows.end || rows.end[-1].address < start)
		return;
	/* Between functions that are described, code without a name is padding. */
	if (!symbol && unit->covered->len)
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
	unit_add_piece(unit);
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

void unit_read_remainder(struct unit *unit)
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
