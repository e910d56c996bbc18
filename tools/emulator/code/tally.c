// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/code/tally.h"

#include "base/array.h"
#include "base/output.h"
#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <string.h>

struct row {
	const char *path;
	uint64_t address;
	uint64_t ran, proven;
	uint64_t taken, not_taken;
};

enum table {
	TABLE_INSNS,
	TABLE_BRANCHES,
	TABLE_RAN,
	TABLES
};

void tally_partial_run(struct block *block, bool proven, unsigned int first, unsigned int end)
{
	struct block_counts *counts = &block->counts[proven];

	if (first < end && !counts->partial_runs)
		counts->partial_runs = g_new0(uint64_t, block->length);
	for (unsigned int i = first; i < end; i++)
		counts->partial_runs[i]++;
}

static uint64_t runs(const struct block_counts *counts, unsigned int index)
{
	return counts->whole_runs + (counts->partial_runs ? counts->partial_runs[index] : 0);
}

static void add_rows(const struct block *block, GArray *rows)
{
	for (unsigned int i = 0; block->binary && i < block->length; i++) {
		struct row row = {
			.path = block->binary->path,
			.address = block->elf_address + block->offsets[i],
			.ran = runs(&block->counts[true], i) + runs(&block->counts[false], i),
			.proven = block->unrecorded ? 0 : runs(&block->counts[true], i),
		};

		if (row.proven && block->end == END_CONDITIONAL && i + 1 == block->length) {
			row.taken = block->counts[true].taken;
			row.not_taken = row.proven - row.taken;
		}
		if (row.ran)
			g_array_append_val(rows, row);
	}
}

static int compare_rows(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	return strcmp(a->path, b->path) ?: COMPARE(a->address, b->address);
}

static void print_row(GString **tables, const struct row *row)
{
	g_autofree char *path = text_printable(row->path);
	g_autofree char *place = g_strdup_printf("%s\t0x%" PRIx64, path, row->address);

	g_string_append_printf(tables[TABLE_RAN], "%s\t%" PRIu64 "\n", place, row->ran);
	if (row->proven)
		g_string_append_printf(tables[TABLE_INSNS], "%s\t%" PRIu64 "\n", place,
				       row->proven);
	if (row->taken || row->not_taken)
		g_string_append_printf(tables[TABLE_BRANCHES], "%s\t%" PRIu64 "\t%" PRIu64 "\n",
				       place, row->taken, row->not_taken);
}

static void print_rows(GString **tables, const struct row *rows, size_t count)
{
	for (size_t i = 0; i < count;) {
		struct row sum = rows[i];

		while (++i < count && !compare_rows(&sum, &rows[i])) {
			sum.ran += rows[i].ran;
			sum.proven += rows[i].proven;
			sum.taken += rows[i].taken;
			sum.not_taken += rows[i].not_taken;
		}
		print_row(tables, &sum);
	}
}

bool tally_write(GHashTable *blocks, const char *prefix, GError **error)
{
	static const char *const suffixes[TABLES] = { ".insns", ".branches", ".ran.insns" };
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	struct output_file files[TABLES];
	GString *tables[TABLES];
	bool written;

	for (size_t i = 0; i < TABLES; i++) {
		tables[i] = g_string_new(NULL);
		files[i] =
			(struct output_file){ g_strconcat(prefix, suffixes[i], NULL), tables[i] };
	}
	FOR_EACH_VALUE(const struct block, block, blocks)
		add_rows(block, rows);
	g_array_sort(rows, compare_rows);
	print_rows(tables, (struct row *)rows->data, rows->len);
	written = file_replace_all(files, TABLES, error);
	for (size_t i = 0; i < TABLES; i++) {
		g_free((char *)files[i].path);
		g_string_free(tables[i], TRUE);
	}
	return written;
}
