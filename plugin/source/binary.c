// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

#include "dwarf/unit.h"
#include "dwarf/unit_lines.h"
#include "source/threads.h"

#include <sys/stat.h>

/* Each thread opens the debug information anew, which a small program does not repay. */
#define LINE_BYTES_PER_THREAD (128 * 1024)
#define NAME_CHUNK_SIZE 4096

/* What the threads that read the units of one binary share. */
struct unit_reading {
	struct binary *binary;
	const struct mapping_context *context;
	GArray *symbols;
	GMutex lock;
	struct image_debug *spare_debug; /* the caller's, for the first thread that asks */
	char *damaged_unit, *missing_split_file;
};

struct binary *binary_new(const char *path, const struct image *image,
			  const struct counts_image *traced, char *problem)
{
	struct binary *binary = g_new(struct binary, 1);

	*binary = (struct binary){
		.path = path,
		.image = image,
		.traced = traced,
		.problem = problem,
		.subprograms = g_array_new(FALSE, FALSE, sizeof(struct subprogram)),
		.lineless = g_array_new(FALSE, FALSE, sizeof(struct image_symbol)),
		.names = g_ptr_array_new_with_free_func((GDestroyNotify)g_string_chunk_free),
	};
	g_array_set_clear_func(binary->subprograms, subprogram_clear);
	evidence_init(&binary->evidence);
	return binary;
}

void binary_free(struct binary *binary)
{
	evidence_clear(&binary->evidence);
	g_array_unref(binary->subprograms);
	g_array_unref(binary->lineless);
	g_ptr_array_unref(binary->names);
	g_free(binary->problem);
	g_free(binary);
}

GStringChunk *binary_add_names(struct binary *binary)
{
	GStringChunk *names = g_string_chunk_new(NAME_CHUNK_SIZE);

	g_ptr_array_add(binary->names, names);
	return names;
}

struct image_debug *binary_open_debug(const struct binary *binary, struct image_store *store,
				      GError **error)
{
	return binary->image ? image_debug_open(store, binary->image, binary->path, error) : NULL;
}

GArray *binary_instructions(const struct binary *binary, const char *label)
{
	if (!binary->traced)
		return g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	return counts_instructions(binary->traced, label);
}

void binary_list_sources(const struct binary *binary, struct image_store *store,
			 struct scope *scope)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	AUTO(image_debug) debug = binary_open_debug(binary, store, NULL);
	struct line_sections sections;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!debug || !debug->dwarf)
		return;
	sections = line_sections_of(debug->dwarf);
	while (!dwarf_get_units(debug->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		AUTO(unit_lines) lines = unit_lines_new(&die, &sections, NULL, UINT64_MAX);

		for (size_t i = 0; i < lines->table.files->len; i++) {
			char *path = unit_lines_path(lines, i);

			if (path && g_hash_table_add(seen, path))
				scope_see_source(scope, path);
		}
	}
}

/* Whichever thread found them, the same name is reported. */
static void keep_least(char **kept, char **other)
{
	if (*other && (!*kept || strcmp(*other, *kept) < 0)) {
		g_free(*kept);
		*kept = g_steal_pointer(other);
	}
}

/* Every thread steps through all the units, and reads those that it is first to claim. */
static void read_claimed_units(struct shared_work *work, struct unit_reader *reader)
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
		unit_reader_read(reader, unit, index);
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
	read_claimed_units(work, &reader);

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

static void read_units(struct binary *binary, const struct mapping_context *context,
		       struct image_debug *debug, GArray *symbols)
{
	struct unit_reading reading = { binary, context, symbols, .spare_debug = debug };
	const struct source_options *options = context->options;

	g_mutex_init(&reading.lock);
	share_work(options->wants_file
			   ? 1
			   : line_sections_of(debug->dwarf).line.size / LINE_BYTES_PER_THREAD,
		   options->jobs, read_some_units, &reading);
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

static void gather_evidence(struct binary *binary, const struct mapping_context *context, Elf *elf,
			    GArray *symbols)
{
	struct stat status;
	int64_t built = stat(binary->image->path, &status) ? INT64_MAX : status.st_mtime;
	g_autoptr(GArray) counts = binary_instructions(binary, NULL);
	struct image_code code;
	struct evidence_inputs inputs = { binary->subprograms, context->functions, &code,
					  count_span_of(counts), binary_watched(binary) };
	const struct subprogram *folded;

	linked_functions_read(context->functions, binary->subprograms, built);
	image_code_init(&code, binary->image, elf, symbols);
	folded = evidence_gather(&binary->evidence, &inputs);
	image_code_clear(&code);
	if (folded)
		warning_emit(
			context->options->warnings,
			"%s: identical functions, such as the one at %s:%u, were folded into one, so we "
			"cannot tell which of them ran; build with -fno-ipa-icf and link without --icf to see them",
			binary->path, folded->declared.file ? folded->declared.file->path : "?",
			folded->declared.line);
}

void binary_read_lines(struct binary *binary, const struct mapping_context *context)
{
	g_autoptr(GError) error = NULL;
	AUTO(image_debug) debug = binary_open_debug(binary, context->store, &error);
	bool is_partial = context->options->wants_file;
	g_autoptr(GArray) symbols = NULL;

	if (!debug) {
		binary->problem = binary->problem ?: g_strdup(error->message);
		return;
	}
	symbols = image_debug_symbols(debug);
	if (debug->dwarf)
		read_units(binary, context, debug, symbols);
	else
		binary->problem = g_strdup(debug->absence);
	if (debug->dwarf && !binary->subprograms->len && !is_partial)
		binary->problem = g_strdup_printf(
			"%s: no debug information for its code; build it with -g", binary->path);
	if (binary->problem || !is_partial)
		binary_find_lineless(binary, symbols);
	if (!binary->problem && context->purpose != MAP_TO_SELECT)
		gather_evidence(binary, context, debug->elf, symbols);
	if (context->purpose == MAP_TO_REPORT)
		g_array_set_size(binary->subprograms, 0);
}
