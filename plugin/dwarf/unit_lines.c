// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/unit_lines.h"

#include "base/array.h"
#include "dwarf/sections.h"

#include <dwarf.h>

struct line_sections line_sections_of(Dwarf *dwarf)
{
	Elf *elf = dwarf_getelf(dwarf);

	return (struct line_sections){
		.line = section_find(elf, "debug_line").bytes,
		.line_str = section_find(elf, "debug_line_str").bytes,
		.str = section_find(elf, "debug_str").bytes,
		.alt_str = section_find(dwarf_getelf(dwarf_getalt(dwarf)), "debug_str").bytes,
	};
}

static void keep_live_sequences(GArray *sequences, uint64_t code_start)
{
	g_array_sort(sequences, array_compare_addresses);
	if (sequences->len)
		g_array_remove_range(sequences, 0, array_rank(sequences, code_start));
}

struct unit_lines *unit_lines_new(Dwarf_Die *unit, const struct line_sections *sections,
				  struct source_files *sources, uint64_t code_start)
{
	struct unit_lines *lines = g_new0(struct unit_lines, 1);
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	line_table_init(&lines->table);
	lines->sources = sources;
	lines->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		lines->damaged =
			!line_table_read(&lines->table, sections, offset,
					 code_start == UINT64_MAX ? LINE_FILES : LINE_ROWS);
	lines->files = g_new0(struct source_file *, lines->table.files->len);
	keep_live_sequences(lines->table.sequences, code_start);
	return lines;
}

void unit_lines_free(struct unit_lines *lines)
{
	if (!lines)
		return;
	line_table_clear(&lines->table);
	g_free(lines->files);
	g_free(lines);
}

bool unit_has_lines_at(Dwarf_Die *unit, const struct line_sections *sections, GArray *addresses)
{
	Dwarf_Attribute attribute;
	struct line_table table;
	Dwarf_Word offset;
	bool found = false;

	line_table_init(&table);
	if (!dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		line_table_read(&table, sections, offset, LINE_SEQUENCES);
	FOR_EACH(const struct line_sequence, sequence, table.sequences)
		found |= sequence->start && array_rank(addresses, sequence->start) <
						    array_rank(addresses, sequence->end);
	line_table_clear(&table);
	return found;
}

/* A new string, which may be relative to the directory of the compilation; or NULL. */
static char *file_name(const struct unit_lines *lines, uint64_t index)
{
	const struct line_file *file;

	if (index >= lines->table.files->len)
		return NULL;
	file = &g_array_index(lines->table.files, struct line_file, index);
	if (!file->name || !*file->name)
		return NULL;
	if (*file->name == '/')
		return g_strdup(file->name);
	return g_build_filename(file->directory ?: "", file->name, NULL);
}

char *unit_lines_path(const struct unit_lines *lines, uint64_t index)
{
	g_autofree char *name = file_name(lines, index);

	if (!name || *name == '/' || !lines->directory)
		return g_steal_pointer(&name);
	return g_build_filename(lines->directory, name, NULL);
}

struct source_file *unit_lines_file(struct unit_lines *lines, uint64_t index)
{
	g_autofree char *name = NULL;

	if (index >= lines->table.files->len)
		return NULL;
	if (!lines->files[index] && (name = file_name(lines, index)))
		lines->files[index] = source_files_get_in(
			lines->sources, lines->directory, name,
			g_array_index(lines->table.files, struct line_file, index).md5);
	return lines->files[index];
}

struct position unit_lines_position(struct unit_lines *lines, const struct line_row *row)
{
	struct source_file *file = row->line ? unit_lines_file(lines, row->file) : NULL;

	return file ? (struct position){ file, row->line, row->column } : (struct position){ 0 };
}

static const struct line_row *first_row(const struct unit_lines *lines,
					const struct line_sequence *sequence)
{
	return &g_array_index(lines->table.rows, struct line_row, sequence->first_row);
}

static const struct line_row *row_at_or_after(struct row_span rows, uint64_t address)
{
	return rows.first +
	       PARTITION_POINT(i, rows.end - rows.first, rows.first[i].address < address);
}

struct row_span unit_lines_rows(const struct unit_lines *lines, uint64_t start, uint64_t end)
{
	GArray *sequences = lines->table.sequences;
	size_t rank = array_rank(sequences, start + 1);
	const struct line_sequence *sequence;
	struct row_span all, rows;

	/* The first instructions of a function may come before its first row. */
	if (!rank || g_array_index(sequences, struct line_sequence, rank - 1).end <= start)
		rank++;
	if (rank > sequences->len)
		return (struct row_span){ 0 };
	sequence = &g_array_index(sequences, struct line_sequence, rank - 1);
	all.first = first_row(lines, sequence);
	all.end = all.first + sequence->row_count;
	rows = (struct row_span){ row_at_or_after(all, start), row_at_or_after(all, end) };
	if (rows.first > all.first && (rows.first == all.end || rows.first->address > start))
		rows.first--;
	return rows;
}

bool unit_lines_folded_at(const struct unit_lines *lines, uint64_t address)
{
	GArray *sequences = lines->table.sequences;
	size_t first = array_rank(sequences, address), end = array_rank(sequences, address + 1);
	const struct line_row *a, *b;

	if (end - first < 2)
		return false;
	a = first_row(lines, &g_array_index(sequences, struct line_sequence, first));
	for (size_t i = first + 1; i < end; i++) {
		b = first_row(lines, &g_array_index(sequences, struct line_sequence, i));
		if (a->file != b->file || a->line != b->line)
			return true;
	}
	return false;
}

bool unit_lines_mark_statements(const struct unit_lines *lines)
{
	size_t statements = 0, sharing = 0;

	FOR_EACH(struct line_sequence, sequence, lines->table.sequences) {
		const struct line_row *rows = first_row(lines, sequence);

		for (size_t i = 0; i + 1 < sequence->row_count; i++) {
			statements += rows[i].is_statement;
			sharing += rows[i].is_statement && rows[i].address == rows[i + 1].address;
		}
	}
	return sharing > statements / 4;
}
