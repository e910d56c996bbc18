// SPDX-License-Identifier: GPL-2.0-only
#include "report/added_lines.h"

#include "base/array.h"
#include "base/file.h"
#include "report/paths.h"

struct added_lines {
	GHashTable *by_source; /* from the path of a source file to its struct patch_file */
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

/* A diff of another version names the wrong lines, and nothing in the figures would show it. */
static void find_mismatches(const struct added_lines *added, struct ptcov_coverage *coverage)
{
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		const struct patch_file *changed =
			g_hash_table_lookup(added->by_source, file->path);
		g_autoptr(GBytes) source = changed ? file_map(file->path, NULL) : NULL;
		uint32_t line = source ? patch_file_misfit(changed, source) : 0;

		if (line)
			g_ptr_array_add(coverage->completeness.patch_mismatches,
					g_strdup_printf("%s:%u", changed->path, line));
	}
}

struct added_lines *added_lines_new(const struct patch *patch, struct ptcov_coverage *coverage,
				    const struct source_map *map,
				    const struct warning_sink *warnings)
{
	struct added_lines *added = g_new(struct added_lines, 1);
	AUTO(path_index) index = path_index_new(coverage);

	added->by_source = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	FOR_EACH_POINTER(struct patch_file, file, patch->files[PATCH_NEW]) {
		g_autoptr(GPtrArray) sources = path_index_find(index, file->path);

		if (!sources->len && is_unbuilt(map, file))
			g_ptr_array_add(coverage->completeness.unbuilt_sources,
					g_strdup(file->path));
		if (sources->len > 1)
			warning_emit(warnings,
				     "%s: %s fits %u source files, and all are reported; "
				     "run in the project's top folder, or use --path-map",
				     patch->name, file->path, sources->len);
		match_file(added, sources, file);
	}
	find_mismatches(added, coverage);
	coverage->completeness.patch_is_blank = patch->is_blank;
	return added;
}

void added_lines_free(struct added_lines *added)
{
	g_hash_table_unref(added->by_source);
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
 * lines. We do not know which of its lines have code, so the first added one stands for them.
 */
static void copy_unlinked(struct coverage_file *to, const struct coverage_unlinked *unlinked,
			  const struct patch_file *patch)
{
	struct coverage_line line = { first_added(patch, unlinked->line, unlinked->end_line),
				      .at_least = true };
	struct coverage_function function = { .line = unlinked->line,
					      .end_line = unlinked->end_line,
					      .at_least = true };

	if (!line.line)
		return;
	function.name = g_strdup(unlinked->name);
	g_array_append_val(to->lines, line);
	g_array_append_val(to->functions, function);
}

static void copy_added(struct coverage_file *to, const struct coverage_file *from,
		       const struct patch_file *patch)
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
	FOR_EACH(const struct coverage_unlinked, unlinked, from->unlinked)
		copy_unlinked(to, unlinked, patch);
}

void added_lines_keep(const struct added_lines *added, struct ptcov_coverage *coverage)
{
	AUTO(ptcov_coverage) whole = coverage_take_files(coverage);

	FOR_EACH_POINTER(const struct coverage_file, file, whole->files) {
		const struct patch_file *patch = g_hash_table_lookup(added->by_source, file->path);

		if (patch)
			copy_added(coverage_file(coverage, file->path), file, patch);
	}
	coverage_settle(coverage);
}
