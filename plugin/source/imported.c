// SPDX-License-Identifier: GPL-2.0-only
#include "source/map.h"

#include "base/array.h"
#include "source/exclusion_markers.h"

static bool is_marked(struct source_file *source, uint32_t line, enum line_mark mark)
{
	return marks_at(&(struct position){ .file = source, .line = line }) & mark;
}

/* @mask is all ones to keep the counts, or 0. */
static void copy_file(struct coverage_file *to, const struct coverage_file *from,
		      struct source_file *source, uint64_t mask)
{
	FOR_EACH(struct coverage_line, line, from->lines) {
		struct coverage_line copy = { .line = line->line, .count = line->count & mask };

		if (!is_marked(source, copy.line, MARK_NO_LINE))
			g_array_append_val(to->lines, copy);
	}
	FOR_EACH(struct coverage_region, region, from->regions) {
		struct coverage_region copy = *region;

		copy.count &= mask;
		if (has_line_between(to, copy.span.line, copy.span.end_line))
			g_array_append_val(to->regions, copy);
	}
	FOR_EACH(struct coverage_function, function, from->functions) {
		struct coverage_function copy = *function;

		if (is_marked(source, copy.line, MARK_NO_LINE))
			continue;
		copy.name = g_strdup(copy.name);
		copy.count &= mask;
		g_array_append_val(to->functions, copy);
	}
	FOR_EACH(struct coverage_branch, branch, from->branches) {
		struct coverage_branch copy = *branch;

		copy.true_count &= mask;
		copy.false_count &= mask;
		if (!is_marked(source, copy.line, MARK_NO_BRANCHES))
			g_array_append_val(to->branches, copy);
	}
}

struct ptcov_coverage *imported_in_scope(const struct ptcov_coverage *imported,
					 struct source_files *sources, bool with_counts)
{
	struct ptcov_coverage *coverage = coverage_new();

	for (size_t i = 0; i < imported->files->len; i++) {
		const struct coverage_file *file = imported->files->pdata[i];
		struct source_file *source = source_files_get(sources, file->path, NULL);

		if (source->standing == SOURCE_IN_SCOPE)
			copy_file(coverage_file(coverage, source->path), file, source,
				  with_counts ? UINT64_MAX : 0);
	}
	coverage_settle(coverage);
	return coverage;
}
