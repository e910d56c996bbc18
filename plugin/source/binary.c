// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

#include "base/file.h"
#include "dwarf/unit_lines.h"
#include "source/exclusion_markers.h"

#define NAME_CHUNK_SIZE 4096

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

static void gather_evidence(struct binary *binary, const struct mapping_context *context, Elf *elf,
			    GArray *symbols, struct count_span counts)
{
	/* A bundle keeps no times, so no source is newer than its binaries. */
	int64_t built = file_modified_at(binary->image->path) ?: INT64_MAX;
	struct image_code code;
	struct evidence_inputs inputs = { binary->subprograms, context->functions, &code, counts,
					  binary_watched(binary) };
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
	g_autoptr(GArray) symbols = NULL, instructions = NULL;
	struct count_span counts = { 0 };

	if (!debug) {
		binary->problem = binary->problem ?: g_strdup(error->message);
		return;
	}
	symbols = image_debug_symbols(debug);
	if (context->purpose != MAP_TO_SELECT) {
		instructions = binary_instructions(binary, NULL);
		counts = count_span_of(instructions);
	}
	if (debug->dwarf)
		binary_read_units(binary, context, debug, symbols, counts);
	else
		binary->problem = g_strdup(debug->absence);
	if (debug->dwarf && !binary->subprograms->len && !is_partial)
		binary->problem = g_strdup_printf(
			"%s: no debug information for its code; build it with -g", binary->path);
	image_debug_drop_dwarf(debug);

	if (binary->problem || !is_partial)
		binary_find_lineless(binary, symbols);
	if (!binary->problem && context->purpose != MAP_TO_SELECT)
		gather_evidence(binary, context, debug->elf, symbols, counts);
	if (context->purpose == MAP_TO_REPORT) {
		g_array_unref(binary->subprograms);
		binary->subprograms = g_array_new(FALSE, FALSE, sizeof(struct subprogram));
	}
}

static bool is_wanted_line(const struct mapping_context *context, const struct position *position)
{
	return mapping_wants(context, position->file) && !(marks_at(position) & MARK_NO_LINE);
}

bool binary_has_wanted_lines(const struct binary *binary, const struct mapping_context *context)
{
	FOR_EACH(const struct function_record, record, binary->evidence.records)
		if (is_wanted_line(context, &record->position))
			return true;
	FOR_EACH(const struct direct_count, line, binary->evidence.direct)
		if (is_wanted_line(context, &line->position))
			return true;
	return false;
}
