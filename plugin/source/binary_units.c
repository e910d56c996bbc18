// SPDX-License-Identifier: GPL-2.0-only
/* Reads the compilation units of one binary on many threads. */
#include "dwarf/unit.h"
#include "dwarf/unit_lines.h"
#include "source/binary.h"
#include "source/threads.h"

/* Each thread opens the debug information anew, which a small program does not repay. */
#define LINE_BYTES_PER_THREAD (128 * 1024)

/* What the threads that read the units of one binary share. */
struct unit_reading {
	struct binary *binary;
	const struct mapping_context *context;
	GArray *symbols;
	struct count_span counts;
	GMutex lock;
	struct image_debug *spare_debug; /* the caller's, for the first thread that asks */
	char *damaged_unit, *missing_split_file;
	GHashTable *passed_over; /* the indices of the units that name no wanted file */
	GArray *wanted_entries; /* uint64_t, ascending; NULL until the other units have been read */
};

/* Whichever thread found them, the same name is reported. */
static void keep_least(char **kept, char **other)
{
	if (*other && (!*kept || strcmp(*other, *kept) < 0)) {
		g_free(*kept);
		*kept = g_steal_pointer(other);
	}
}

static bool must_read(struct unit_reading *reading, const struct unit_reader *reader,
		      Dwarf_CU *unit, uint32_t index)
{
	if (reading->wanted_entries)
		return g_hash_table_contains(reading->passed_over, GUINT_TO_POINTER(index)) &&
		       unit_reader_has_code_at(reader, unit, reading->wanted_entries);
	if (unit_reader_wants(reader, unit))
		return true;
	g_mutex_lock(&reading->lock);
	g_hash_table_add(reading->passed_over, GUINT_TO_POINTER(index));
	g_mutex_unlock(&reading->lock);
	return false;
}

static bool has_wanted_code(const struct mapping_context *context,
			    const struct subprogram *subprogram)
{
	const struct source_file *last = NULL;

	FOR_EACH(const struct code_row, row, subprogram->rows) {
		if (!position_in_scope(&row->position) || row->position.file == last)
			continue;
		last = row->position.file;
		if (mapping_wants(context, last))
			return true;
	}
	FOR_EACH(const struct instance, instance, subprogram->instances)
		if (position_in_scope(&instance->declaration.position) &&
		    mapping_wants(context, instance->declaration.position.file))
			return true;
	return false;
}

static bool ran(const struct subprogram *subprogram, struct count_span counts)
{
	FOR_EACH(const struct instance_range, range, subprogram->ranges)
		if (!range->instance && count_span_between(counts, range->start, range->end).length)
			return true;
	return false;
}

/*
 * Of the code that is not wanted, only optimised code that ran is kept. It may have made a call of
 * a wanted function that left no instruction (vanished_calls.h).
 */
static void read_unit(const struct unit_reading *reading, struct unit_reader *reader,
		      Dwarf_CU *unit, uint32_t index)
{
	size_t first = reader->subprograms->len;

	unit_reader_read(reader, unit, index);
	for (size_t i = first; i < reader->subprograms->len; i++) {
		struct subprogram *subprogram =
			&g_array_index(reader->subprograms, struct subprogram, i);

		if (!subprogram->rows || has_wanted_code(reading->context, subprogram))
			continue;
		subprogram->is_only_caller =
			subprogram->is_optimized && ran(subprogram, reading->counts);
		if (!subprogram->is_only_caller)
			subprogram_clear(subprogram);
	}
}

/* Every thread steps through all the units, and reads those that it is first to claim. */
static void read_claimed_units(struct shared_work *work, struct unit_reading *reading,
			       struct unit_reader *reader)
{
	Dwarf_CU *unit = NULL;
	size_t claimed;
	int status;

	shared_work_claim(work, &claimed);
	for (uint32_t index = 0;
	     !(status = dwarf_get_units(reader->debug->dwarf, unit, &unit, NULL, NULL, NULL, NULL));
	     index++) {
		if (index < claimed)
			continue;
		if (must_read(reading, reader, unit, index))
			read_unit(reading, reader, unit, index);
		shared_work_claim(work, &claimed);
	}
	if (status < 0 && !reader->damaged_unit)
		reader->damaged_unit = g_strdup("its last units");
}

static void read_some_units(struct shared_work *work, void *context)
{
	struct unit_reading *reading = context;
	const struct source_options *options = reading->context->options;
	struct unit_reader reader = { .image = reading->binary->image,
				      .symbols = reading->symbols,
				      .sources = reading->context->sources,
				      .wants_file = options->wants_file,
				      .context = options->wants_file_context };
	AUTO(image_debug) own = NULL;
	struct image_debug *debug;

	g_mutex_lock(&reading->lock);
	reader.names = binary_add_names(reading->binary);
	debug = g_steal_pointer(&reading->spare_debug);
	if (!debug)
		debug = own = binary_open_debug(reading->binary, reading->context->store, NULL);
	g_mutex_unlock(&reading->lock);
	if (!debug || !debug->dwarf)
		return;
	unit_reader_init(&reader, debug);
	read_claimed_units(work, reading, &reader);

	g_mutex_lock(&reading->lock);
	g_array_append_vals(reading->binary->subprograms, reader.subprograms->data,
			    reader.subprograms->len);
	keep_least(&reading->damaged_unit, &reader.damaged_unit);
	keep_least(&reading->missing_split_file, &reader.missing_split_file);
	g_mutex_unlock(&reading->lock);
	unit_reader_clear(&reader);
}

static int compare_subprograms(const void *left, const void *right)
{
	const struct subprogram *a = left, *b = right;

	return COMPARE(a->entry, b->entry) ?: COMPARE(a->unit, b->unit);
}

/* The linker may have folded a wanted function with one of a unit that was passed over. */
static void read_folded_units(struct unit_reading *reading, struct image_debug *debug)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	FOR_EACH(const struct subprogram, subprogram, reading->binary->subprograms)
		if (subprogram->rows && !subprogram->is_only_caller)
			g_array_append_val(entries, subprogram->entry);
	g_array_sort(entries, array_compare_addresses);
	reading->wanted_entries = entries;
	reading->spare_debug = debug;
	share_work(1, 1, read_some_units, reading);
	reading->wanted_entries = NULL;
}

void binary_read_units(struct binary *binary, const struct mapping_context *context,
		       struct image_debug *debug, GArray *symbols, struct count_span counts)
{
	g_autoptr(GHashTable) passed_over = g_hash_table_new(NULL, NULL);
	struct unit_reading reading = {
		binary, context, symbols, counts, .spare_debug = debug, .passed_over = passed_over
	};
	const struct source_options *options = context->options;

	g_mutex_init(&reading.lock);
	share_work(line_sections_of(debug->dwarf).line.size / LINE_BYTES_PER_THREAD, options->jobs,
		   read_some_units, &reading);
	if (g_hash_table_size(passed_over))
		read_folded_units(&reading, debug);
	g_mutex_clear(&reading.lock);
	g_array_sort(binary->subprograms, compare_subprograms);
	binary->lacks_units = reading.damaged_unit || reading.missing_split_file;
	if (reading.damaged_unit)
		warning_emit(options->warnings,
			     "%s: damaged debug information, as in %s, so some code is left out; "
			     "build it again",
			     binary->path, reading.damaged_unit);
	if (reading.missing_split_file)
		warning_emit(
			options->warnings,
			"%s: split debug files such as %s are missing, so their units have only the "
			"line table's counts; say where they are with --search-dir",
			binary->path, reading.missing_split_file);
	g_free(reading.damaged_unit);
	g_free(reading.missing_split_file);
}
