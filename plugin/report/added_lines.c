// SPDX-License-Identifier: GPL-2.0-only
#include "report/added_lines.h"

#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "report/paths.h"
#include "report/unmeasured.h"
#include "syntax/syntax.h"

struct added_lines {
	GHashTable *by_source; /* from the path of a source file to its struct patch_file */
	struct ptcov_coverage *unmeasured; /* the added code that has no count */
};

static void match_file(struct added_lines *added, const GPtrArray *sources, struct patch_file *file)
{
	FOR_EACH_POINTER(const struct coverage_file, source, sources) {
		const struct patch_file *rival =
			g_hash_table_lookup(added->by_source, source->path);

		/* Both "x.c" and "lib/x.c" may fit /p/lib/x.c. */
		if (!rival || strlen(rival->path) < strlen(file->path))
			g_hash_table_insert(added->by_source, g_strdup(source->path), file);
	}
}

static bool is_unbuilt(const struct source_map *map, const struct patch_file *file)
{
	g_autofree char *absolute = g_canonicalize_filename(file->path, NULL);

	return file->digests->len && path_is_compiled(file->path) &&
	       source_map_lacks_file(map, absolute);
}

static bool is_header(const char *path)
{
	return !path_is_compiled(path) && language_of_path(path, LANGUAGE_C) != LANGUAGE_OTHER;
}

/* A new string with the first file that @path names from @start or a folder above it, or NULL. */
static char *find_upwards(const char *start, const char *path)
{
	g_autofree char *folder = g_strdup(start);

	do {
		g_autofree char *candidate = g_canonicalize_filename(path, folder);

		if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&candidate);
	} while (path_go_up(folder));
	return NULL;
}

/*
 * A header from which no binary has code may hold only declarations, or functions that nothing
 * calls. Its text tells which, so it joins @headers as an empty file. @neighbour may be NULL.
 */
static void add_header(struct added_lines *added, struct ptcov_coverage *headers,
		       const struct source_map *map, struct patch_file *file, const char *neighbour)
{
	g_autofree char *here = g_get_current_dir();
	g_autofree char *path = find_upwards(here, file->path);

	if (!path && neighbour)
		path = find_upwards(neighbour, file->path);
	if (!path)
		path = g_canonicalize_filename(file->path, here);
	if (source_map_lacks_file(map, path))
		g_hash_table_insert(added->by_source, g_strdup(coverage_file(headers, path)->path),
				    file);
}

/* Whether only the text of @file can tell which of its lines have code. */
static bool needs_text(const struct coverage_file *file, bool is_traced)
{
	FOR_EACH(const struct coverage_function, function, file->functions)
		if (is_traced && function->from_line_table)
			return true;
	return !file->lines->len;
}

static void check_text(struct added_lines *added, const struct coverage_file *file, bool is_traced,
		       GPtrArray *mismatches)
{
	const struct patch_file *changed = g_hash_table_lookup(added->by_source, file->path);
	g_autoptr(GBytes) text = NULL;
	uint32_t misfit;

	if (!changed || !changed->digests->len)
		return;
	text = file_map(file->path, NULL);
	if (!text) {
		if (needs_text(file, is_traced))
			g_ptr_array_add(mismatches,
					g_strdup_printf("%s (not found)", changed->path));
		return;
	}
	/* A diff of another version names the wrong lines, and no figure would show it. */
	misfit = patch_file_misfit(changed, text);
	if (misfit)
		g_ptr_array_add(mismatches, g_strdup_printf("%s:%u", changed->path, misfit));
	unmeasured_add(coverage_file(added->unmeasured, file->path), file, text, changed,
		       is_traced);
}

struct added_lines *added_lines_new(const struct patch *patch, struct ptcov_coverage *coverage,
				    const struct source_map *map, bool is_traced,
				    const struct warning_sink *warnings)
{
	struct added_lines *added = g_new(struct added_lines, 1);
	AUTO(path_index) index = path_index_new(coverage);
	AUTO(ptcov_coverage) headers = coverage_new();
	GPtrArray *mismatches = coverage->completeness.patch_mismatches;
	const struct coverage_file *first = coverage->files->len ? coverage->files->pdata[0] : NULL;

	added->unmeasured = coverage_new();
	added->by_source = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH_POINTER(struct patch_file, file, patch->files[PATCH_NEW]) {
		g_autoptr(GPtrArray) sources = path_index_find(index, file->path);

		if (!sources->len && is_unbuilt(map, file))
			g_ptr_array_add(coverage->completeness.unbuilt_sources,
					g_strdup(file->path));
		if (!sources->len && file->digests->len && is_header(file->path))
			add_header(added, headers, map, file, first ? first->path : NULL);
		if (sources->len > 1)
			warning_emit(warnings,
				     "%s: %s fits %u source files, and all are reported; "
				     "run in the project's top folder, or use --path-map",
				     patch->name, file->path, sources->len);
		match_file(added, sources, file);
	}
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		check_text(added, file, is_traced, mismatches);
	FOR_EACH_POINTER(const struct coverage_file, file, headers->files)
		check_text(added, file, is_traced, mismatches);
	coverage_settle(added->unmeasured);
	coverage->completeness.patch_is_blank = patch->is_blank;
	return added;
}

void added_lines_free(struct added_lines *added)
{
	g_hash_table_unref(added->by_source);
	coverage_free(added->unmeasured);
	g_free(added);
}

bool added_lines_match_a_file(const struct added_lines *added)
{
	return g_hash_table_size(added->by_source);
}

/* The first line from @first to @last that @patch adds, or 0. */
static uint32_t first_added(const struct patch_file *patch, uint32_t first, uint32_t last)
{
	for (uint64_t line = first; line <= last; line++)
		if (patch_file_has_line(patch, line))
			return line;
	return 0;
}

/*
 * New code in a function that no binary has is untested, and must not pass a gate for lack of
 * lines. If the patch adds no whole statement to it, the first added line stands for the change.
 */
static void copy_unlinked(struct coverage_file *to, const struct coverage_unlinked *unlinked,
			  const struct patch_file *patch, const struct coverage_file *unmeasured)
{
	struct coverage_line line = { first_added(patch, unlinked->line, unlinked->end_line),
				      .at_least = true };
	struct coverage_function function = { .line = unlinked->line,
					      .end_line = unlinked->end_line,
					      .at_least = true };

	if (!line.line ||
	    (unmeasured && has_line_between(unmeasured, unlinked->line, unlinked->end_line)))
		return;
	function.name = g_strdup(unlinked->name);
	g_array_append_val(to->lines, line);
	g_array_append_val(to->functions, function);
}

static void copy_added(struct coverage_file *to, const struct coverage_file *from,
		       const struct patch_file *patch, const struct coverage_file *unmeasured)
{
	FOR_EACH(const struct coverage_line, line, from->lines)
		if (patch_file_has_line(patch, line->line))
			g_array_append_vals(to->lines, line, 1);
	FOR_EACH(const struct coverage_branch, branch, from->branches)
		if (patch_file_has_line(patch, branch->line))
			g_array_append_vals(to->branches, branch, 1);
	FOR_EACH(const struct coverage_region, region, from->regions)
		if (has_line_between(to, region->span.line, region->span.end_line))
			g_array_append_vals(to->regions, region, 1);
	FOR_EACH(const struct coverage_function, function, from->functions) {
		struct coverage_function copy = *function;

		if (!patch_file_has_line(patch, copy.line) &&
		    !has_line_between(to, copy.line, copy.end_line))
			continue;
		copy.name = g_strdup(copy.name);
		g_array_append_val(to->functions, copy);
	}
	/* A function that a macro defines has no lines, so the macro's use stands for it. */
	FOR_EACH(const struct coverage_function, function, from->functions)
		if (patch_file_has_line(patch, function->line) &&
		    !has_line_between(from, function->line, function->end_line))
			g_array_append_val(to->lines, ((struct coverage_line){ function->line,
									       function->at_least,
									       function->count }));
	FOR_EACH(const struct coverage_unlinked, unlinked, from->unlinked)
		copy_unlinked(to, unlinked, patch, unmeasured);
}

void added_lines_keep(const struct added_lines *added, struct ptcov_coverage *coverage)
{
	AUTO(ptcov_coverage) whole = coverage_take_files(coverage);

	FOR_EACH_POINTER(const struct coverage_file, file, whole->files) {
		const struct patch_file *patch = g_hash_table_lookup(added->by_source, file->path);

		if (patch)
			copy_added(coverage_file(coverage, file->path), file, patch,
				   coverage_find(added->unmeasured, file->path));
	}
	FOR_EACH_POINTER(const struct coverage_file, file, added->unmeasured->files)
		coverage_file_append(coverage_file(coverage, file->path), file);
	coverage_settle(coverage);
}
