// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

#include "base/array.h"
#include "base/number.h"
#include "source/landing_pads.h"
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

static GStringChunk *add_names(struct binary *binary)
{
	GStringChunk *names = g_string_chunk_new(NAME_CHUNK_SIZE);

	g_ptr_array_add(binary->names, names);
	return names;
}

static struct image_debug *open_debug(const struct binary *binary, struct image_store *store,
				      GError **error)
{
	return binary->image ? image_debug_open(store, binary->image, binary->path, error) : NULL;
}

void binary_list_sources(const struct binary *binary, struct image_store *store,
			 struct scope *scope)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	AUTO(image_debug) debug = open_debug(binary, store, NULL);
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
	if (damaged)
		warning_emit(warnings,
			     "%s: damaged debug information, as in %s, so some code is left out; "
			     "build it again",
			     binary->path, damaged);
	if (missing)
		warning_emit(
			warnings,
			"%s: split debug files such as %s are missing, so inlined functions are "
			"not listed and counts are less exact; put them beside the binary",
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
			.debug = count ? open_debug(binary, context->store, NULL) : debug,
			.next_unit = &next_unit,
		};
		if (!worker->debug || !worker->debug->dwarf) {
			image_debug_close(worker->debug);
			break;
		}
		unit_reader_init(&worker->reader, worker->debug->dwarf, add_names(binary));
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

/* Whether calls go to @symbol, and not just jumps from the function that it is a part of. */
static bool is_whole_function(const struct image_symbol *symbol)
{
	return symbol->is_function && !strstr(symbol->name, ".cold") &&
	       !strstr(symbol->name, ".part.");
}

/* Start-up code is in every program. It has no size or a reserved name, or is Rust's main. */
static bool is_users_function(const struct image_symbol *symbol)
{
	return is_whole_function(symbol) && symbol->size && strcmp(symbol->name, "main") != 0 &&
	       (*symbol->name != '_' || g_str_has_prefix(symbol->name, "_Z"));
}

static void find_lineless(struct binary *binary, GArray *symbols)
{
	GStringChunk *names = add_names(binary);
	uint64_t previous = 0;

	FOR_EACH(struct image_symbol, symbol, symbols) {
		struct image_symbol copy = *symbol;

		if (symbol->address == previous || !is_users_function(symbol) ||
		    array_rank(binary->pieces, symbol->address) !=
			    array_rank(binary->pieces, symbol->address + 1))
			continue;
		previous = symbol->address;
		copy.name = g_string_chunk_insert(names, symbol->name);
		g_array_append_val(binary->lineless, copy);
	}
}

void binary_read_lines(struct binary *binary, const struct mapping_context *context)
{
	g_autoptr(GError) error = NULL;
	AUTO(image_debug) debug = open_debug(binary, context->store, &error);
	struct code_facts facts = { .image = binary->image };

	if (!debug || !debug->dwarf) {
		if (!binary->problem)
			binary->problem = g_strdup(debug ? debug->absence : error->message);
		return;
	}
	facts.code_start = sections_code_start(debug->elf);
	facts.symbols = image_debug_symbols(debug);
	facts.landing_pads = landing_pads_read(debug->elf);
	facts.callees = callees_new(binary->image, debug->elf, facts.symbols);
	read_units(binary, context, debug, &facts);
	callees_free(facts.callees);
	g_array_unref(facts.landing_pads);
	g_array_sort(binary->pieces, compare_pieces);
	find_lineless(binary, facts.symbols);
	g_array_unref(facts.symbols);
	if (!binary->pieces->len)
		binary->problem = g_strdup_printf(
			"%s: no debug information for its code; build it with -g", binary->path);
}

static void add_symbol(struct binary *binary, struct source_file *file, const char *name,
		       uint64_t address)
{
	struct term entry = { .address = address, .size = 1, .kind = TERM_GROUP };
	struct probe probe = {
		.position = { .file = file, .line = binary->pieces->len + 1 },
		.function = { .name = name,
			      .end_line = binary->pieces->len + 1,
			      .has_linkage_name = true },
		.term_count = 1,
		.slot = NO_INDEX,
		.kind = PROBE_FUNCTION,
	};
	struct piece piece = {
		.entry = address,
		.start = address,
		.end = address + 1,
		.name = name,
		.probes = g_memdup2(&probe, sizeof(probe)),
		.probe_count = 1,
		.terms = g_memdup2(&entry, sizeof(entry)),
	};

	g_array_append_val(binary->pieces, piece);
}

bool binary_read_symbols(struct binary *binary, const struct mapping_context *context)
{
	AUTO(image_debug) debug = open_debug(binary, context->store, NULL);
	g_autoptr(GArray) symbols = debug ? image_debug_symbols(debug) : NULL;
	g_autofree char *path = g_strconcat(binary->path, " (symbols)", NULL);
	GStringChunk *names = add_names(binary);
	uint64_t previous = 0;
	struct source_file *file;

	if (!symbols)
		return false;
	file = source_files_get(context->sources, path, NULL);
	file->standing = SOURCE_IN_SCOPE;
	file->has_no_text = true;
	g_array_set_size(binary->pieces, 0);
	FOR_EACH(struct image_symbol, symbol, symbols) {
		if (!is_whole_function(symbol) || symbol->address == previous)
			continue;
		previous = symbol->address;
		add_symbol(binary, file, g_string_chunk_insert(names, symbol->name),
			   symbol->address);
	}
	return binary->pieces->len;
}
