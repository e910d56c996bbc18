// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/unmatched_lines.h"

#include "base/array.h"

/* Whether the other tool's lines on both sides of @line ran, and ours missed one of them. */
static bool ran_unwatched(const struct coverage_file *ours, const struct coverage_file *other,
			  const struct coverage_function *function, uint32_t line)
{
	const struct coverage_line *lines = (void *)other->lines->data;
	size_t next = first_line_from(other, line);
	bool missed_one = false;

	for (size_t i = next - !!next; i <= next && i < other->lines->len; i++) {
		const struct coverage_line *own = coverage_line_at(ours, lines[i].line);

		if (lines[i].line < function->line || lines[i].line > function->end_line)
			continue;
		if (!lines[i].count || lines[i].line == line)
			return false;
		missed_one |= !own || !own->count;
	}
	return missed_one;
}

static void find_in_file(const struct coverage_file *ours, const struct coverage_file *other,
			 GArray *found)
{
	const struct coverage_line *lines = (void *)ours->lines->data;
	size_t i = 0;

	FOR_EACH(const struct coverage_function, function, ours->functions)
		for (; i < ours->lines->len && lines[i].line <= function->end_line; i++)
			if (!lines[i].count && lines[i].line >= function->line &&
			    ran_unwatched(ours, other, function, lines[i].line))
				g_array_append_val(found, lines[i]);
}

struct ptcov_coverage *unmatched_lines_find(const struct ptcov_coverage *traced,
					    const struct ptcov_coverage *imported)
{
	struct ptcov_coverage *found = coverage_new();

	FOR_EACH_POINTER(const struct coverage_file, file, traced->files) {
		const struct coverage_file *other = coverage_find(imported, file->path);

		if (!other)
			continue;
		find_in_file(file, other, coverage_file(found, file->path)->lines);
		find_in_file(other, file, coverage_file(found, file->path)->lines);
	}
	coverage_settle(found);
	return found;
}

void unmatched_lines_drop(struct ptcov_coverage *coverage,
			  const struct ptcov_coverage *unmatched_lines)
{
	FOR_EACH_POINTER(const struct coverage_file, unwanted, unmatched_lines->files) {
		struct coverage_file *file = coverage_file(coverage, unwanted->path);
		size_t lines = 0, branches = 0;

		FOR_EACH(const struct coverage_line, line, file->lines)
			if (!coverage_line_at(unwanted, line->line))
				g_array_index(file->lines, struct coverage_line, lines++) = *line;
		FOR_EACH(const struct coverage_branch, branch, file->branches)
			if (!coverage_line_at(unwanted, branch->line))
				g_array_index(file->branches, struct coverage_branch, branches++) =
					*branch;
		g_array_set_size(file->lines, lines);
		g_array_set_size(file->branches, branches);
	}
}
