// SPDX-License-Identifier: GPL-2.0-only
#include "source/map.h"

#include "base/array.h"
#include "counts/gaps.h"
#include "source/exclusion_markers.h"

/* A message names this many files, and counts the rest. */
#define MAX_NAMED 3

struct name_list {
	GString *text;
	unsigned int count;
};

static void add_name(struct name_list *list, const char *name, const char *separator)
{
	if (list->count++ < MAX_NAMED)
		g_string_append_printf(list->text, "%s%s", list->text->len ? separator : "", name);
}

static const char *finish_list(struct name_list *list)
{
	if (list->count > MAX_NAMED)
		g_string_append_printf(list->text, " (and %u more)", list->count - MAX_NAMED);
	return list->text->str;
}

void source_map_read_texts(struct source_map *map)
{
	const struct warning_sink *warnings = map->context.options->warnings;
	g_autoptr(GPtrArray) files = source_files_list(map->context.sources);
	g_autoptr(GString) missing_names = g_string_new(NULL), newer_names = g_string_new(NULL);
	struct name_list missing = { missing_names, 0 }, newer = { newer_names, 0 };

	FOR_EACH_POINTER(struct source_file, file, files) {
		if (!file->has_code || !source_map_wants(map, file))
			continue;
		if (!marks_read(file, warnings))
			add_name(&missing, file->path, ", ");
		else if (file->change)
			warning_emit(
				warnings,
				"%s: changed since the build (%s), so counts may stand beside the wrong "
				"lines; use the source that was built, with --path-map if need be",
				file->path, file->change);
		else if (file->is_newer)
			add_name(&newer, file->path, ", ");
	}
	if (missing.count)
		warning_emit(
			warnings,
			"%s: source not found, so it has only the line table's counts, and its "
			"exclusion markers are not applied; say where it is with --path-map OLD=NEW",
			finish_list(&missing));
	if (newer.count)
		warning_emit(
			warnings,
			"%s: newer than the binary, though its code is still in place; if it was "
			"edited, build and record again",
			finish_list(&newer));
}

static bool is_left_out(const struct binary *binary)
{
	return binary->problem && !binary->evidence.records->len && !is_system_image(binary->path);
}

void source_map_check(const struct source_map *map, struct completeness *completeness)
{
	g_autoptr(GPtrArray) files = source_files_list(map->context.sources);

	completeness->has_gaps = counts_have_gaps(map->counts);
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		if (is_left_out(binary) || binary->lacks_units ||
		    (!binary->image && scope_names_image(map->scope, binary->path)))
			g_ptr_array_add(completeness->left_out_binaries, g_strdup(binary->path));
	FOR_EACH_POINTER(const struct missing_image, missing, map->counts->missing)
		if (scope_has_image(map->scope, missing->path, !is_system_image(missing->path)))
			g_ptr_array_add(completeness->left_out_binaries, g_strdup(missing->path));
	FOR_EACH_POINTER(const struct source_file, file, files)
		if ((file->change || file->lacks_text) && source_map_wants(map, file))
			g_ptr_array_add(file->change ? completeness->changed_sources
						     : completeness->missing_sources,
					g_strdup(file->path));
}

bool source_map_lacks_file(const struct source_map *map, const char *path)
{
	const struct source_file *file = source_files_get(map->context.sources, path, NULL);

	return file->standing != SOURCE_EXCLUDED && !file->has_code;
}

static void name_lineless_that_ran(const struct binary *binary, struct name_list *ran)
{
	g_autoptr(GArray) instructions =
		binary->lineless->len ? binary_instructions(binary, NULL) : NULL;

	FOR_EACH(struct image_symbol, symbol, binary->lineless)
		if (count_span_between(count_span_of(instructions), symbol->address,
				       symbol->address + symbol->size)
			    .length)
			add_name(ran, symbol->name, ", ");
}

static void advise_on_missing_lines(const struct source_map *map, const struct binary *binary)
{
	const struct warning_sink *warnings = map->context.options->warnings;
	g_autoptr(GString) names = g_string_new(NULL);
	struct name_list ran = { names, 0 };

	name_lineless_that_ran(binary, &ran);
	if (binary->problem && binary->evidence.records->len)
		warning_emit(warnings, "%s. Only its functions are reported, from its symbols",
			     binary->problem);
	else if (is_left_out(binary) && binary->lineless->len)
		warning_emit(
			warnings,
			"%s. It is left out. By its symbols, %u of %u functions ran; --include %s lists them",
			binary->problem, ran.count, binary->lineless->len, basename(binary->path));
	else if (is_left_out(binary))
		warning_emit(warnings, "%s. It is left out", binary->problem);
	else if (!binary->problem && ran.count)
		warning_emit(
			warnings,
			"%s: some functions that ran have no lines and are left out: %s; if they are yours, build them with -g",
			binary->path, finish_list(&ran));
}

static void advise_on_unmatched_lines(const struct source_map *map)
{
	size_t lines = 0;

	FOR_EACH_POINTER(const struct coverage_file, file, map->unmatched_lines->files)
		lines += file->lines->len;
	if (lines)
		warning_emit(
			map->context.options->warnings,
			"left out %zu line%s that only the trace or only the import takes for code, "
			"where only the other ran; report either alone to see its own lines",
			lines, lines == 1 ? "" : "s");
}

void source_map_advise(const struct source_map *map)
{
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		advise_on_missing_lines(map, binary);
	if (map->unmatched_lines)
		advise_on_unmatched_lines(map);
}

static bool is_all_unwatched(const struct binary *binary)
{
	GArray *watched = binary_watched(binary);

	FOR_EACH(const struct machine_code, code, binary->evidence.code) {
		size_t rank = watched ? array_rank(watched, code->ranges->end) : 0;

		if (!watched ||
		    (rank && g_array_index(watched, struct address_range, rank - 1).end >
				     code->ranges->start))
			return false;
	}
	return binary->evidence.code->len;
}

static bool has_something_to_report(const struct binary *binary)
{
	if (is_all_unwatched(binary))
		return false;
	FOR_EACH(const struct function_record, record, binary->evidence.records)
		if (!(marks_at(&record->position) & MARK_NO_LINE))
			return true;
	FOR_EACH(const struct direct_count, line, binary->evidence.direct)
		if (!(marks_at(&line->position) & MARK_NO_LINE))
			return true;
	return false;
}

bool source_map_is_empty(const struct source_map *map)
{
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		if (has_something_to_report(binary))
			return false;
	return !map->imported_keys->files->len;
}

bool source_map_fail_empty(const struct source_map *map, GError **error)
{
	const struct source_scope *scope = &map->context.options->scope;
	g_autoptr(GString) problem_text = g_string_new(NULL), names = g_string_new(NULL);
	struct name_list problems = { problem_text, 0 }, mapped = { names, 0 };

	for (size_t i = 0; i < map->binaries->len; i++) {
		const struct binary *binary = map->binaries->pdata[i];

		if (is_all_unwatched(binary))
			return fail(error, ERROR_EMPTY,
				    "%s: the address filters let none of its lines in scope be "
				    "traced; record with wider filters",
				    binary->path);
		if (binary->problem)
			add_name(&problems, binary->problem, ". ");
		else
			add_name(&mapped, binary->path, ", ");
	}
	if (problems.count && !mapped.count)
		return fail(error, ERROR_EMPTY,
			    "%s. 'ptcov-perf export --format insns' gives coverage by address",
			    finish_list(&problems));
	FOR_EACH_POINTER(const struct missing_image, missing, map->counts->missing)
		if (!mapped.count && !is_system_image(missing->path))
			return fail(error, ERROR_EMPTY, "%s; then decode the recording again",
				    missing->reason);
	if (scope->include || scope->exclude)
		return fail(error, ERROR_EMPTY,
			    "--include and --exclude match no code; check the patterns against the "
			    "paths in a report without them");
	if (mapped.count)
		return fail(error, ERROR_EMPTY,
			    "%s: all lines with debug information are system code or excluded by "
			    "markers; build with -g, or choose sources with --include",
			    finish_list(&mapped));
	return fail(error, ERROR_EMPTY,
		    "only system libraries were traced; choose one with --include, or add a binary "
		    "with --object");
}
