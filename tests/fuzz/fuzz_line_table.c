// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "dwarf/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cursor bytes = { data, size, 0 };
	const struct line_sections sections = { bytes, bytes, bytes, bytes };
	struct line_table table;

	line_table_init(&table);
	line_table_read(&table, &sections, 0, LINE_ROWS);
	FOR_EACH(struct line_file, file, table.files)
		g_assert(!file->name || strlen(file->name) < size);
	FOR_EACH(struct line_sequence, sequence, table.sequences) {
		const struct line_row *rows =
			&g_array_index(table.rows, struct line_row, sequence->first_row);

		for (size_t i = 0; i < sequence->row_count; i++)
			g_assert(rows[i].address <= rows[i + 1].address);
		g_assert(rows->address == sequence->start);
	}
	line_table_clear(&table);
	return 0;
}
