// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static int compare_paths(const void *left, const void *right)
{
	const struct counts_image *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path) ?: image_id_compare(&(*a)->id, &(*b)->id);
}

static void write_rows(const struct counts_image *image, bool branches, FILE *out)
{
	g_autoptr(GArray) instructions = counts_instructions(image, NULL);
	g_autofree char *path = text_printable(image->path);

	FOR_EACH(const struct instruction_count, at, instructions) {
		if (!branches)
			fprintf(out, "%s\t0x%" PRIx64 "\t%" PRIu64 "\n", path, at->address,
				at->count);
		else if (at->taken || at->not_taken)
			fprintf(out, "%s\t0x%" PRIx64 "\t%" PRIu64 "\t%" PRIu64 "\n", path,
				at->address, at->taken, at->not_taken);
	}
}

static bool export_table(const struct export_request *request, bool branches, FILE *out,
			 GError **error)
{
	g_autoptr(GPtrArray) images = g_ptr_array_new();
	const char *previous = NULL;

	if (!request->counts->images->len && g_tree_nnodes(request->counts->imported))
		return fail(error, ERROR_EMPTY,
			    "imported counts have no addresses; export them as lcov or json");
	g_ptr_array_extend(images, request->counts->images, NULL, NULL);
	g_ptr_array_sort(images, compare_paths);
	FOR_EACH_POINTER(const struct counts_image, image, images) {
		if (!g_strcmp0(previous, image->path))
			warning_emit(request->source->warnings,
				     "%s: several builds had this path, and their rows follow one "
				     "another; export their counts files one by one",
				     image->path);
		write_rows(image, branches, out);
		previous = image->path;
	}
	return true;
}

bool export_insns(const struct export_request *request, FILE *out, GError **error)
{
	return export_table(request, false, out, error);
}

bool export_branches(const struct export_request *request, FILE *out, GError **error)
{
	return export_table(request, true, out, error);
}
