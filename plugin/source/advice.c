// SPDX-License-Identifier: GPL-2.0-only
#include "source/map.h"

#include "base/array.h"
#include "base/text.h"
#include "counts/gaps.h"
#include "source/exclusion_markers.h"

/* A message names this many files, and counts the rest. */
#define MAX_NAMED 3

static void warn_of(const struct source_map *map, const GPtrArray *paths, const char *text)
{
	g_autofree char *names = text_list(paths, MAX_NAMED);

	if (paths->len)
		warning_emit(map->context.options->warnings, "%s: %s", names, text);
}

void source_map_read_texts(struct source_map *map)
{
	const struct warning_sink *warnings = map->context.options->warnings;
	g_autoptr(GPtrArray) files = source_files_list(map->context.sources);
	g_autoptr(GPtrArray) missing = g_ptr_array_new(), newer = g_ptr_array_new();

	FOR_EACH_POINTER(struct source_file, file, files) {
		if (!file->has_code || !mapping_wants(&map->context, file))
			continue;
		if (!marks_read(file, warnings))
			g_ptr_array_add(missing, file->path);
		else if (file->change)
			warning_emit(
				warnings,
				"%s: changed since the build (%s), so counts may stand beside the wrong "
				"lines; use the source that was built, with --path-map if need be",
				file->path, file->change);
		else if (file->is_newer)
			g_ptr_array_add(newer, file->path);
	}
	warn_of(map, missing,
		"source not found, so it has only the line table's counts, and its "
		"exclusion markers are not applied; say where it is with --path-map OLD=NEW");
	warn_of(map, newer,
		"newer than the binary, though its code is still in place; if it was "
		"edited, build and record again");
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
	FOR_EACH_POINTER(const struct source_file, file, files) {
		if (!mapping_wants(&map->context, file))
			continue;
		if (file->change)
			g_ptr_array_add(completeness->changed_sources, g_strdup(file->path));
		else if (file->lacks_text)
			g_ptr_array_add(completeness->missing_sources, g_strdup(file->path));
		else if (file->is_newer)
			g_ptr_array_add(completeness->newer_sources, g_strdup(file->path));
	}
}

bool source_map_lacks_file(const struct source_map *map, const char *path)
{
	const struct source_file *file = source_files_get(map->context.sources, path, NULL);

	return !(file->standing & SOURCE_EXCLUDED) && !file->has_code;
}

static void name_lineless_that_ran(const struct binary *binary, GPtrArray *ran)
{
	g_autoptr(GArray) instructions =
		binary->lineless->len ? binary_instructions(binary, NULL) : NULL;

	FOR_EACH(struct image_symbol, symbol, binary->lineless)
		if (count_span_between(count_span_of(instructions), symbol->address,
				       symbol->address + symbol->size)
			    .length)
			g_ptr_array_add(ran, (char *)symbol->name);
}

static void advise_on_missing_lines(const struct source_map *map, const struct binary *binary)
{
	const struct warning_sink *warnings = map->context.options->warnings;
	g_autoptr(GPtrArray) ran = g_ptr_array_new();
	g_autofree char *names = NULL;

	name_lineless_that_ran(binary, ran);
	names = text_list(ran, MAX_NAMED);
	if (binary->problem && binary->evidence.records->len)
		warning_emit(warnings, "%s. Only its functions are reported, from its symbols",
			     binary->problem);
	else if (is_left_out(binary) && binary->lineless->len)
		warning_emit(
			warnings,
			"%s. It is left out. By its symbols, %u of %u functions ran; --include %s lists them",
			binary->problem, ran->len, binary->lineless->len, basename(binary->path));
	else if (is_left_out(binary))
		warning_emit(warnings, "%s. It is left out", binary->problem);
	else if (!binary->problem && ran->len)
		warning_emit(
			warnings,
			"%s: some functions that ran have no lines and are left out: %s; if they are yours, build them with -g",
			binary->path, names);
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
			lines, plural(lines));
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

bool source_map_is_empty(const struct source_map *map)
{
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		if (!is_all_unwatched(binary) && binary_has_wanted_lines(binary, &map->context))
			return false;
	return !map->imported_keys->files->len;
}

bool source_map_fail_empty(const struct source_map *map, GError **error)
{
	const struct source_scope *scope = &map->context.options->scope;
	g_autoptr(GString) problems = g_string_new(NULL);
	g_autoptr(GPtrArray) mapped = g_ptr_array_new();
	g_autofree char *names = NULL;
	unsigned int problem_count = 0;
	bool lacks_own = false;

	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		lacks_own |= is_left_out(binary);
	FOR_EACH_POINTER(const struct binary, binary, map->binaries) {
		/* A shell or a test runner was traced too, but nobody wants it built with -g. */
		if (lacks_own && is_system_image(binary->path) && binary->problem)
			continue;
		if (is_all_unwatched(binary))
			return fail(error, ERROR_EMPTY,
				    "%s: the address filters let none of its lines in scope be "
				    "traced; record with wider filters",
				    binary->path);
		if (!binary->problem)
			g_ptr_array_add(mapped, (char *)binary->path);
		else if (problem_count++ < MAX_NAMED)
			g_string_append_printf(problems, "%s%s", problems->len ? ". " : "",
					       binary->problem);
	}
	names = text_list(mapped, MAX_NAMED);
	if (problem_count > MAX_NAMED)
		g_string_append_printf(problems, " (and %u more)", problem_count - MAX_NAMED);
	if (problem_count && !mapped->len)
		return fail(error, ERROR_EMPTY,
			    "%s. 'ptcov-perf export --format insns' gives coverage by address",
			    problems->str);
	FOR_EACH_POINTER(const struct missing_image, missing, map->counts->missing)
		if (!mapped->len && !is_system_image(missing->path))
			return fail(error, ERROR_EMPTY, "%s; then decode the recording again",
				    missing->reason);
	if (scope->include || scope->exclude)
		return fail(error, ERROR_EMPTY,
			    "--include and --exclude match no code; check the patterns against the "
			    "paths in a report without them");
	if (mapped->len)
		return fail(error, ERROR_EMPTY,
			    "%s: all lines with debug information are system code or excluded by "
			    "markers; build with -g, or choose sources with --include",
			    names);
	return fail(error, ERROR_EMPTY,
		    "only system libraries were traced; choose one with --include, or add a binary "
		    "with --object");
}
