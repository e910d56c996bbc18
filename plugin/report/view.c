// SPDX-License-Identifier: GPL-2.0-only
#include "report/view.h"

#include "base/array.h"

static bool is_patched(const char *path, const void *names)
{
	return g_hash_table_contains((GHashTable *)names, basename(path));
}

/* Which file a patch's path means is decided later, so all with its base name are mapped. */
static void map_only_patched(struct view *view, const struct patch *patch)
{
	view->patched_names = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH_POINTER(struct patch_file, file, patch->files[PATCH_NEW])
		g_hash_table_add(view->patched_names, basename(file->path));
	view->options.wants_file = is_patched;
	view->options.wants_file_context = view->patched_names;
}

struct view *view_new(const struct ptcov_counts *counts, struct image_store *store,
		      const struct source_options *options, const struct patch *patch,
		      GError **error)
{
	AUTO(view) view = g_new(struct view, 1);

	*view = (struct view){ .counts = counts,
			       .warnings = options->warnings,
			       .options = *options };
	if (patch)
		map_only_patched(view, patch);
	view->map = source_map_new(counts, store, &view->options, error);
	if (!view->map)
		return NULL;
	view->total = source_map_coverage(view->map, NULL);
	source_map_check(view->map, &view->total->completeness);
	if (patch) {
		view->added = added_lines_new(patch, view->total, view->map, counts->images->len,
					      view->warnings);
		added_lines_keep(view->added, view->total);
	}
	return g_steal_pointer(&view);
}

void view_free(struct view *view)
{
	if (!view)
		return;
	g_clear_pointer(&view->added, added_lines_free);
	g_clear_pointer(&view->total, coverage_free);
	source_map_free(view->map);
	g_clear_pointer(&view->patched_names, g_hash_table_unref);
	g_free(view);
}

struct ptcov_coverage *view_of_label(const struct view *view, const char *label)
{
	struct ptcov_coverage *coverage = source_map_coverage(view->map, label);

	if (view->added)
		added_lines_keep(view->added, coverage);
	return coverage;
}

bool view_check_not_empty(const struct view *view, GError **error)
{
	if (view->total->files->len)
		return true;
	if (!view->added)
		return fail(error, ERROR_EMPTY,
			    "no source line is left to report; check --include and --exclude");
	if (added_lines_match_a_file(view->added))
		return fail(error, ERROR_EMPTY,
			    "the patch adds no line that has code; "
			    "check that the counts come from the patched build");
	return fail(
		error, ERROR_EMPTY,
		"the patch changes no source file that has code; check its paths, or --path-map");
}

void view_warn(const struct view *view)
{
	g_autoptr(GPtrArray) messages =
		completeness_messages(&view->total->completeness, COMPLETENESS_UNWARNED);

	FOR_EACH_POINTER(const char, message, messages)
		warning_emit(view->warnings, "%s", message);
}
