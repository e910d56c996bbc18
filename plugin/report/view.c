// SPDX-License-Identifier: GPL-2.0-only
#include "report/view.h"

#include "report/paths.h"
#include "report/points.h"

static GHashTable *match_patch(const struct view *view, const struct patch *patch)
{
	GHashTable *patched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	AUTO(path_index) index = path_index_new(view->total);

	FOR_EACH_POINTER(struct patch_file, file, patch->files[PATCH_NEW]) {
		g_autoptr(GPtrArray) sources = path_index_find(index, file->path);

		if (sources->len > 1)
			warning_emit(view->warnings,
				     "%s: %s fits %u source files, and all are reported; "
				     "run in the project's top folder, or use --path-map",
				     patch->name, file->path, sources->len);
		FOR_EACH_POINTER(const struct coverage_file, source, sources) {
			const struct patch_file *rival = g_hash_table_lookup(patched, source->path);

			/* Both "x.c" and "lib/x.c" may fit /p/lib/x.c. */
			if (!rival || strlen(rival->path) < strlen(file->path))
				g_hash_table_insert(patched, g_strdup(source->path), file);
		}
	}
	return patched;
}

static bool has_line_in(const struct coverage_file *file, uint32_t first, uint32_t last)
{
	size_t index = first_line_from(file, first);

	return index < file->lines->len &&
	       g_array_index(file->lines, struct coverage_line, index).line <= last;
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
	FOR_EACH(const struct coverage_function, function, from->functions) {
		struct coverage_function copy = *function;

		if (!patch_file_has_line(patch, copy.line) &&
		    !has_line_in(to, copy.line, copy.end_line))
			continue;
		copy.name = g_strdup(copy.name);
		g_array_append_val(to->functions, copy);
	}
}

/* Takes @whole, and returns the part of it that the patch adds. */
static struct ptcov_coverage *restrict_to_patch(const struct view *view,
						struct ptcov_coverage *whole)
{
	struct ptcov_coverage *added;

	if (!view->patched)
		return whole;
	added = coverage_new();
	FOR_EACH_POINTER(const struct coverage_file, file, whole->files) {
		const struct patch_file *patch = g_hash_table_lookup(view->patched, file->path);

		if (patch)
			copy_added(coverage_file(added, file->path), file, patch);
	}
	coverage_free(whole);
	coverage_settle(added);
	return added;
}

struct view *view_new(const struct ptcov_counts *counts, struct image_store *store,
		      const struct source_options *options, const struct patch *patch,
		      GError **error)
{
	struct source_map *map = source_map_new(counts, store, options, error);
	struct view *view;

	if (!map)
		return NULL;
	view = g_new(struct view, 1);
	*view = (struct view){ counts, options->warnings, source_map_coverage(map, NULL), map,
			       NULL };
	if (patch)
		view->patched = match_patch(view, patch);
	view->total = restrict_to_patch(view, view->total);
	return view;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	g_clear_pointer(&view->patched, g_hash_table_unref);
	coverage_free(view->total);
	source_map_free(view->map);
	g_free(view);
}

struct ptcov_coverage *view_of_label(const struct view *view, const char *label)
{
	return restrict_to_patch(view, source_map_coverage(view->map, label));
}

bool view_check_not_empty(const struct view *view, GError **error)
{
	if (view->total->files->len)
		return true;
	if (!view->patched)
		return fail(error, ERROR_EMPTY,
			    "no source line is left to report; check --include and --exclude");
	if (g_hash_table_size(view->patched))
		return fail(error, ERROR_EMPTY,
			    "the patch adds no line that has code; "
			    "check that the counts come from the patched build");
	return fail(
		error, ERROR_EMPTY,
		"the patch changes no source file that has code; check its paths, or --path-map");
}
