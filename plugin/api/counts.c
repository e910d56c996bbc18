// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "base/array.h"
#include "base/output.h"
#include "counts/describe.h"

struct ptcov_counts *ptcov_counts_load(const char *path, struct ptcov_error **error)
{
	GError *cause = NULL;
	struct ptcov_counts *counts = counts_load(path, &cause);

	api_result(cause, error);
	return counts;
}

int ptcov_counts_save(const struct ptcov_counts *counts, const char *path,
		      struct ptcov_error **error)
{
	GError *cause = NULL;
	g_autoptr(GString) content = counts_serialize(counts, &cause);

	if (content)
		file_replace(path, content, &cause);
	return api_result(cause, error);
}

int ptcov_counts_merge(struct ptcov_counts *counts, const struct ptcov_counts *other,
		       struct ptcov_error **error)
{
	GError *cause = NULL;

	if (counts == other)
		fail(&cause, ERROR_USAGE, "counts cannot be merged into themselves");
	else
		counts_merge(counts, other, &cause);
	return api_result(cause, error);
}

double ptcov_counts_loss_percent(const struct ptcov_counts *counts)
{
	return counts_loss_percent(counts);
}

int ptcov_counts_walk(const struct ptcov_counts *counts,
		      int (*visit)(const struct ptcov_instruction *instruction, void *context),
		      void *context)
{
	FOR_EACH_POINTER(const struct counts_image, image, counts->images) {
		g_autoptr(GArray) all = counts_instructions(image, NULL);
		g_autofree char *id = build_id_text(&image->id.value);

		FOR_EACH(const struct instruction_count, ran, all) {
			int result =
				visit(&(struct ptcov_instruction){ image->path, id, ran->address,
								   ran->count, ran->taken,
								   ran->not_taken, ran->size },
				      context);

			if (result)
				return result;
		}
	}
	return 0;
}

void ptcov_counts_free(struct ptcov_counts *counts)
{
	counts_free(counts);
}
