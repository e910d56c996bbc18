// SPDX-License-Identifier: GPL-2.0-only
#include "image/dwp.h"

#include "base/cursor.h"
#include "image/elf_sections.h"

#define COLUMNS_MAX 8  /* one for each DW_SECT_* value */
#define SECTION_LINE 4 /* DW_SECT_LINE, which older copies of dwarf.h lack */

/* .debug_cu_index is a hash table from a unit's id to a row, with a column for each section. */
struct unit_index {
	Elf_Data *data;
	uint32_t version, columns, rows, slots;
	struct cursor ids, row_numbers; /* by slot */
	struct cursor kinds;		/* by column */
	struct cursor offsets, sizes;	/* by row, then column */
};

static bool take_words(struct cursor *cursor, uint64_t count, struct cursor *words)
{
	return count <= cursor->size && cursor_take(cursor, count * sizeof(uint32_t), words);
}

static uint32_t word_at(struct cursor words, uint64_t index)
{
	uint32_t word = 0;

	if (cursor_seek(&words, index * sizeof(word)))
		cursor_u32(&words, &word);
	return word;
}

static uint64_t id_at(const struct unit_index *index, uint64_t slot)
{
	return word_at(index->ids, 2 * slot) | (uint64_t)word_at(index->ids, 2 * slot + 1) << 32;
}

/* Version 2 is GNU's extension to DWARF 4. */
static bool read_index(Elf *elf, struct unit_index *index)
{
	Elf_Data *data = elf_getdata(
		elf_section_named(elf, ".debug_cu_index", NULL, &(GElf_Shdr){ 0 }), NULL);
	struct cursor in = { data ? data->d_buf : NULL, data && data->d_buf ? data->d_size : 0, 0 };

	index->data = data;
	return cursor_u32(&in, &index->version) && (index->version == 2 || index->version == 5) &&
	       cursor_u32(&in, &index->columns) && index->columns <= COLUMNS_MAX &&
	       cursor_u32(&in, &index->rows) && cursor_u32(&in, &index->slots) &&
	       take_words(&in, 2ULL * index->slots, &index->ids) &&
	       take_words(&in, index->slots, &index->row_numbers) &&
	       take_words(&in, index->columns, &index->kinds) &&
	       take_words(&in, (uint64_t)index->rows * index->columns, &index->offsets) &&
	       take_words(&in, (uint64_t)index->rows * index->columns, &index->sizes);
}

bool dwp_list_units(Elf *elf, GArray *ids)
{
	struct unit_index index;

	if (!read_index(elf, &index))
		return false;
	for (uint32_t slot = 0; slot < index.slots; slot++)
		if (word_at(index.row_numbers, slot))
			g_array_append_vals(ids, &(uint64_t){ id_at(&index, slot) }, 1);
	return true;
}

/* Rows count from 1, and 0 means none. */
static uint32_t find_row(const struct unit_index *index, uint64_t id)
{
	uint32_t mask = index->slots - 1, slot = id & mask, step = (id >> 32 & mask) | 1;

	for (uint32_t tries = 0; tries < index->slots; tries++, slot = (slot + step) & mask) {
		uint32_t row = word_at(index->row_numbers, slot);

		if (!row || id_at(index, slot) == id)
			return row <= index->rows ? row : 0;
	}
	return 0;
}

/* The names of the DW_SECT_* values that we read; the strings are shared by all units. */
static const char *section_name(uint32_t version, uint32_t kind)
{
	static const char *const names[] = { [1] = ".debug_info.dwo",
					     [3] = ".debug_abbrev.dwo",
					     [SECTION_LINE] = ".debug_line.dwo",
					     [6] = ".debug_str_offsets.dwo",
					     [8] = ".debug_rnglists.dwo" };

	return kind < G_N_ELEMENTS(names) && (kind != 8 || version == 5) ? names[kind] : NULL;
}

/* A section without a column would give every unit the first unit's part. */
static bool has_a_column_for_each_section(Elf *elf, const struct unit_index *index)
{
	for (uint32_t kind = 1; kind <= COLUMNS_MAX; kind++) {
		const char *name = section_name(index->version, kind);
		unsigned int columns = 0;
		GElf_Shdr header;

		/* A line table may belong to type units alone, which have another index. */
		if (!name || kind == SECTION_LINE || !elf_section_named(elf, name, NULL, &header))
			continue;
		for (uint32_t column = 0; column < index->columns; column++)
			columns += word_at(index->kinds, column) == kind;
		if (header.sh_size && columns != 1)
			return false;
	}
	return true;
}

bool dwp_select_unit(Elf *elf, uint64_t id)
{
	/* libdw must see a plain .dwo file, so these sections lose their names. */
	static const char *const hidden[] = { ".debug_cu_index", ".debug_tu_index",
					      ".debug_types.dwo" };
	struct unit_index index;
	GElf_Shdr header;
	uint64_t row;

	if (!read_index(elf, &index))
		return !index.data;
	if (!has_a_column_for_each_section(elf, &index))
		return false;
	row = find_row(&index, id);
	for (uint32_t column = 0; row && column < index.columns; column++) {
		uint32_t kind = word_at(index.kinds, column);
		const char *name = section_name(index.version, kind);
		Elf_Scn *section = name ? elf_section_named(elf, name, NULL, &header) : NULL;
		uint64_t cell = (row - 1) * index.columns + column;
		uint64_t offset = word_at(index.offsets, cell), size = word_at(index.sizes, cell);
		Elf_Data *data;

		if (!kind || kind > COLUMNS_MAX)
			return false;
		if (!section)
			continue;
		data = elf_getdata(section, NULL);
		if (!data || offset + size > (data->d_buf ? data->d_size : 0))
			return false;
		elf_section_replace(section, size ? (char *)data->d_buf + offset : NULL, size);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++) {
		Elf_Scn *section = elf_section_named(elf, hidden[i], NULL, &header);

		header.sh_name = 0;
		if (section)
			gelf_update_shdr(section, &header);
	}
	return row;
}
