// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

#include "base/array.h"
#include "base/util.h"
#include "dwarf/landing_pads.h"
#include "source/unit.h"

/* Each thread opens the debug information anew, which a small program does not repay. */
#define LINE_BYTES_PER_THREAD (128 * 1024)
#define MAX_THREADS 8
#define NAME_CHUNK_SIZE 4096

struct worker {
	struct unit_reader reader;
	struct image_debug *debug;
	GThread *thread;
	int *next_unit; /* shared */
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
		.pieces = g_array_new(FALSE, FALSE, sizeof(struct piece)),
		.lineless = g_array_new(FALSE, FALSE, sizeof(struct image_symbol)),
		.names = g_ptr_array_new_with_free_func((GDestroyNotify)g_string_chunk_free),
	};
	g_array_set_clear_func(binary->pieces, piece_clear);
	return binary;
}

void binary_free(struct binary *binary)
{
	g_array_unref(binary->pieces);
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
	if (!binary->traced || !(binary->pieces->len || binary->lineless->len))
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

/* Every worker steps through all the units, and reads those that it is first to claim. */
static void *work(void *pointer)
{
	struct worker *worker = pointer;
	int claimed = g_atomic_int_add(worker->next_unit, 1), status;
	Dwarf_CU *unit = NULL;

	for (int index = 0;
	     !(status = dwarf_get_units(worker->debug->dwarf, unit, &unit, NULL, NULL, NULL, NULL));
	     index++) {
		if (index < claimed)
			continue;
		unit_reader_read(&worker->reader, unit, index);
		claimed = g_atomic_int_add(worker->next_unit, 1);
	}
	if (status < 0 && !worker->reader.damaged_unit)
		worker->reader.damaged_unit = g_strdup("its last units");
	return NULL;
}

static unsigned int thread_count(const struct mapping_context *context, Dwarf *dwarf)
{
	size_t useful = line_sections_of(dwarf).line.size / LINE_BYTES_PER_THREAD;
	unsigned int allowed = context->options->jobs ?: g_get_num_processors();

	return CLAMP(useful, 1, MIN(allowed, MAX_THREADS));
}

/* Whichever thread found them, the same name is reported. */
static void keep_least(char **kept, char **other)
{
	if (*other && (!*kept || strcmp(*other, *kept) < 0)) {
		g_free(*kept);
		*kept = g_steal_pointer(other);
	}
}

static void gather(struct binary *binary, struct worker *workers, unsigned int count,
		   const struct warning_sink *warnings)
{
	g_autofree char *damaged = NULL, *missing = NULL;

	for (struct worker *worker = workers; worker < workers + count; worker++) {
		struct unit_reader *reader = &worker->reader;

		if (worker->thread)
			g_thread_join(worker->thread);
		g_array_append_vals(binary->pieces, reader->pieces->data, reader->pieces->len);
		keep_least(&damaged, &reader->damaged_unit);
		keep_least(&missing, &reader->missing_split_file);
		unit_reader_clear(reader);
		if (worker > workers)
			image_debug_close(worker->debug);
	}
	binary->lacks_units = damaged || missing;
	if (damaged)
		warning_emit(warnings,
			     "%s: damaged debug information, as in %s, so some code is left out; "
			     "build it again",
			     binary->path, damaged);
	if (missing)
		warning_emit(
			warnings,
			"%s: split debug files such as %s are missing, so those of their units that "
			"have inlined code are left out; say where they are with --search-dir",
			binary->path, missing);
}

static void read_units(struct binary *binary, const struct mapping_context *context,
		       struct image_debug *debug, const struct code_facts *facts)
{
	unsigned int wanted = thread_count(context, debug->dwarf), count = 0;
	struct worker workers[MAX_THREADS];
	int next_unit = 0;

	for (; count < wanted; count++) {
		struct worker *worker = &workers[count];

		*worker = (struct worker){
			.reader = { .facts = facts,
				    .sources = context->sources,
				    .focus = context->focus },
			.debug = count ? binary_open_debug(binary, context->store, NULL) : debug,
			.next_unit = &next_unit,
		};
		if (!worker->debug || !worker->debug->dwarf) {
			image_debug_close(worker->debug);
			break;
		}
		unit_reader_init(&worker->reader, worker->debug, binary_add_names(binary));
		if (count)
			worker->thread = g_thread_try_new("source", work, worker, NULL);
	}
	work(&workers[0]);
	gather(binary, workers, count, context->options->warnings);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return COMPARE(a->entry, b->entry) ?: COMPARE(a->unit, b->unit);
}

static void read_dwarf(struct binary *binary, const struct mapping_context *context,
		       struct image_debug *debug, GArray *symbols)
{
	struct code_facts facts = {
		.image = binary->image,
		.code_start = sections_code_start(debug->elf),
		.symbols = symbols,
		.landing_pads = landing_pads_read(debug->elf),
		.callees = callees_new(binary->image, debug->elf, symbols),
		.constants = section_find(debug->elf, "rodata"),
	};

	read_units(binary, context, debug, &facts);
	callees_free(facts.callees);
	g_array_unref(facts.landing_pads);
	g_array_sort(binary->pieces, compare_pieces);
	if (!binary->pieces->len)
		binary->problem = g_strdup_printf(
			"%s: no debug information for its code; build it with -g", binary->path);
}

void binary_read_lines(struct binary *binary, const struct mapping_context *context)
{
	g_autoptr(GError) error = NULL;
	AUTO(image_debug) debug = binary_open_debug(binary, context->store, &error);
	g_autoptr(GArray) symbols = NULL;

	if (!debug) {
		binary->problem = binary->problem ?: g_strdup(error->message);
		return;
	}
	symbols = image_debug_symbols(debug);
	if (debug->dwarf)
		read_dwarf(binary, context, debug, symbols);
	else
		binary->problem = g_strdup(debug->absence);
	binary_find_lineless(binary, symbols);
}
