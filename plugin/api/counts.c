// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "base/file.h"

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
	g_autoptr(GString) content = counts_serialize(counts);
	GError *cause = NULL;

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
	int result = 0;

	for (size_t i = 0; i < counts->images->len && !result; i++) {
		const struct counts_image *image = counts->images->pdata[i];
		g_autoptr(GArray) all = counts_instructions(counts, image, NULL);

		for (size_t j = 0; j < all->len && !result; j++) {
			const struct instruction_count *ran =
				&g_array_index(all, struct instruction_count, j);

			result = visit(&(struct ptcov_instruction){ image->path, ran->address,
								    ran->count, ran->taken,
								    ran->not_taken },
				       context);
		}
	}
	return result;
}

void ptcov_counts_free(struct ptcov_counts *counts)
{
	if (counts)
		counts_free(counts);
}
