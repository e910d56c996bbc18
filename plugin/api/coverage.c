// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

struct view *session_view(struct ptcov_session *session, const struct ptcov_counts *counts,
			  GError **error)
{
	return view_new(counts, session_store(session), &session->source, session->patch, error);
}

struct ptcov_coverage *session_coverage(struct ptcov_session *session,
					const struct ptcov_counts *counts, GError **error)
{
	int64_t start = g_get_monotonic_time();
	AUTO(view) view = session_view(session, counts, error);

	if (!view || !view_check_not_empty(view, error))
		return NULL;
	view_warn(view);
	session_log(session, PTCOV_LOG_STATS, "mapping to source: %.3f s", seconds_since(start));
	return g_steal_pointer(&view->total);
}

struct ptcov_coverage *ptcov_coverage_new(struct ptcov_session *session,
					  const struct ptcov_counts *counts,
					  struct ptcov_error **error)
{
	GError *cause = NULL;
	struct ptcov_coverage *coverage = session_coverage(session, counts, &cause);

	api_result(cause, error);
	return coverage;
}

/* Returns false after the last item. */
static bool get_item(const struct coverage_file *file, enum ptcov_item_kind kind, size_t index,
		     struct ptcov_item *item)
{
	*item = (struct ptcov_item){ .file = file->path };
	if (kind == PTCOV_LINE && index < file->lines->len) {
		const struct coverage_line *line =
			&g_array_index(file->lines, struct coverage_line, index);

		item->line = line->line;
		item->count = line->count;
		item->at_least = line->at_least;
	} else if (kind == PTCOV_FUNCTION && index < file->functions->len) {
		const struct coverage_function *function =
			&g_array_index(file->functions, struct coverage_function, index);

		item->name = function->name;
		item->line = function->line;
		item->end_line = function->end_line;
		item->count = function->count;
		item->at_least = function->at_least;
		item->from_line_table = function->from_line_table;
	} else if (kind == PTCOV_BRANCH && index < file->branches->len) {
		const struct coverage_branch *branch =
			&g_array_index(file->branches, struct coverage_branch, index);

		item->line = branch->line;
		item->column = branch->column;
		item->source_sense = branch->source_sense;
		item->count = branch->true_count;
		item->false_count = branch->false_count;
		item->end_line = branch->end_line;
		item->end_column = branch->end_column;
		item->at_least = branch->true_at_least;
		item->false_at_least = branch->false_at_least;
	} else if (kind == PTCOV_REGION && index < file->regions->len) {
		const struct coverage_region *region =
			&g_array_index(file->regions, struct coverage_region, index);

		item->line = region->span.line;
		item->column = region->span.column;
		item->end_line = region->span.end_line;
		item->end_column = region->span.end_column;
		item->count = region->count;
		item->at_least = region->at_least;
		item->is_gap = region->is_gap;
	} else if (kind == PTCOV_UNLINKED && index < file->unlinked->len) {
		const struct coverage_unlinked *function =
			&g_array_index(file->unlinked, struct coverage_unlinked, index);

		item->name = function->name;
		item->line = function->line;
		item->end_line = function->end_line;
	} else {
		return false;
	}
	return true;
}

int ptcov_coverage_walk(const struct ptcov_coverage *coverage, enum ptcov_item_kind kind,
			int (*visit)(const struct ptcov_item *item, void *context), void *context)
{
	struct ptcov_item item;
	int result = 0;

	for (size_t i = 0; i < coverage->files->len; i++)
		for (size_t j = 0; !result && get_item(coverage->files->pdata[i], kind, j, &item);
		     j++)
			result = visit(&item, context);
	return result;
}

unsigned int ptcov_coverage_shortfalls(const struct ptcov_coverage *coverage)
{
	const struct completeness *known = &coverage->completeness;
	bool lacks_code = known->left_out_binaries->len || known->unbuilt_sources->len;
	bool has_other_source = known->changed_sources->len || known->missing_sources->len ||
				known->patch_mismatches->len;

	return (completeness_is_partial(known) ? PTCOV_SHORTFALL_PARTIAL : 0) |
	       (lacks_code ? PTCOV_SHORTFALL_BINARIES : 0) |
	       (has_other_source ? PTCOV_SHORTFALL_SOURCES : 0);
}

void ptcov_coverage_free(struct ptcov_coverage *coverage)
{
	coverage_free(coverage);
}
