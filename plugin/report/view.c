// SPDX-License-Identifier: GPL-2.0-only
#include "report/view.h"

#include "base/spare.h"
#include "base/text.h"
#include "counts/describe.h"
#include "coverage/summary.h"
#include "report/paths.h"

#include <sys/stat.h>

#define FILES_NAMED 10

/* Adds a caveat on @paths, if there are any. */
static void add_caveat(const struct view *view, const GPtrArray *paths, const char *text)
{
	GString *caveat;

	if (!paths->len)
		return;
	caveat = g_string_new(NULL);
	for (size_t i = 0; i < MIN(paths->len, FILES_NAMED); i++)
		g_string_append_printf(caveat, "%s%s", i ? ", " : "", (char *)paths->pdata[i]);
	if (paths->len > FILES_NAMED)
		g_string_append_printf(caveat, " and %u more", paths->len - FILES_NAMED);
	g_string_append_printf(caveat, ": %s", text);
	g_ptr_array_add(view->caveats, g_string_free(caveat, FALSE));
}

/* In seconds, or 0 if there is no such file. */
static double modified_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_mtim.tv_sec + status.st_mtim.tv_nsec / 1e9;
}

static double latest_build(const struct ptcov_counts *counts, struct image_store *store)
{
	double latest = 0;

	FOR_EACH_POINTER(const struct counts_image, counted, counts->images) {
		const struct image *image =
			image_store_find(store, counted->path, &counted->id, NULL);

		if (image)
			latest = MAX(latest, modified_at(image->path));
	}
	return latest;
}

/*
 * A diff or a build of another version puts the counts on the wrong lines, and nothing in the
 * figures would show it. gcc records no checksum of a source, so times are all that we have.
 */
static void check_versions(const struct view *view, double built_at)
{
	g_autoptr(GPtrArray) misfits = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) newer = g_ptr_array_new();

	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files) {
		const struct patch_file *changed = g_hash_table_lookup(view->patched, file->path);
		g_autoptr(GBytes) source = changed ? file_map(file->path, NULL) : NULL;
		uint32_t line = source ? patch_file_misfit(changed, source) : 0;

		if (line)
			g_ptr_array_add(misfits, g_strdup_printf("%s:%u", changed->path, line));
		else if (source && built_at && modified_at(file->path) > built_at)
			g_ptr_array_add(newer, changed->path);
	}
	add_caveat(view, misfits,
		   "the source differs from what the patch adds, so the wrong lines may be "
		   "counted; make the diff from the tree that was built");
	add_caveat(view, newer,
		   "newer than every binary that ran, so the counts may be from before the "
		   "patch; if so, build and record again");
}

static GHashTable *match_patch(const struct view *view, const struct patch *patch)
{
	GHashTable *patched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	AUTO(path_index) index = path_index_new(view->total);
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();

	FOR_EACH_POINTER(struct patch_file, file, patch->files[PATCH_NEW]) {
		g_autoptr(GPtrArray) sources = path_index_find(index, file->path);

		if (!sources->len && file->digests->len && path_is_compiled(file->path))
			g_ptr_array_add(unknown, file->path);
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
	if (patch->is_blank)
		g_ptr_array_add(view->caveats, g_strdup("the diff is empty; check that the command "
							"which made it did not fail"));
	add_caveat(view, unknown,
		   "changed by the patch but not counted, as no binary in the report has code "
		   "from there; --object adds a binary that no test ran");
	return patched;
}

static bool has_line_in(const struct coverage_file *file, uint32_t first, uint32_t last)
{
	size_t index = first_line_from(file, first);

	return index < file->lines->len && line_number_at(file, index) <= last;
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
	*view = (struct view){ .counts = counts,
			       .warnings = options->warnings,
			       .total = source_map_coverage(map, NULL),
			       .map = map,
			       .caveats = g_ptr_array_new_with_free_func(g_free) };
	source_map_check(map, &view->total->completeness);
	add_caveat(view, view->total->completeness.left_out_binaries,
		   "not counted, for want of the binary or its debug information");
	view->warned = view->caveats->len;
	if (patch) {
		view->patched = match_patch(view, patch);
		check_versions(view, latest_build(counts, store));
	}
	view->total = restrict_to_patch(view, view->total);
	return view;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	g_clear_pointer(&view->patched, g_hash_table_unref);
	g_clear_pointer(&view->total, coverage_free);
	g_ptr_array_unref(view->caveats);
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

void view_describe(const struct view *view, GString *out)
{
	FOR_EACH_POINTER(const char, caveat, view->caveats) {
		g_autofree char *printable = text_printable(caveat);

		g_string_append_printf(out, "Warning: %s.\n", printable);
	}
	counts_describe_trace(view->counts, out);
	counts_describe_loss(view->counts, out);
}

void view_warn(const struct view *view)
{
	for (size_t i = view->warned; i < view->caveats->len; i++)
		warning_emit(view->warnings, "%s", (char *)view->caveats->pdata[i]);
}

bool view_spares_sources(const struct view *view, const char *output, GError **error)
{
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		if (!spare_input(file->path, output, error))
			return false;
	return true;
}
