// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/coverage.h"

#include "base/array.h"
#include "base/util.h"

#include <string.h>

static void clear_function(void *function)
{
	g_free(((struct coverage_function *)function)->name);
}

static void clear_unlinked(void *function)
{
	g_free(((struct coverage_unlinked *)function)->name);
}

static void free_file(void *pointer)
{
	struct coverage_file *file = pointer;

	g_array_unref(file->lines);
	g_array_unref(file->functions);
	g_array_unref(file->branches);
	g_array_unref(file->regions);
	g_array_unref(file->unlinked);
	g_free(file->path);
	g_free(file);
}

struct ptcov_coverage *coverage_new(void)
{
	struct ptcov_coverage *coverage = g_new(struct ptcov_coverage, 1);

	coverage->files = g_ptr_array_new_with_free_func(free_file);
	coverage->files_by_path = g_hash_table_new(g_str_hash, g_str_equal);
	completeness_init(&coverage->completeness);
	return coverage;
}

void coverage_free(struct ptcov_coverage *coverage)
{
	if (!coverage)
		return;
	g_hash_table_unref(coverage->files_by_path);
	g_ptr_array_unref(coverage->files);
	completeness_clear(&coverage->completeness);
	g_free(coverage);
}

struct coverage_file *coverage_file(struct ptcov_coverage *coverage, const char *path)
{
	struct coverage_file *file = g_hash_table_lookup(coverage->files_by_path, path);

	if (file)
		return file;
	file = g_new(struct coverage_file, 1);
	file->path = g_strdup(path);
	file->lines = g_array_new(FALSE, FALSE, sizeof(struct coverage_line));
	file->functions = g_array_new(FALSE, FALSE, sizeof(struct coverage_function));
	file->branches = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	file->regions = g_array_new(FALSE, FALSE, sizeof(struct coverage_region));
	file->unlinked = g_array_new(FALSE, FALSE, sizeof(struct coverage_unlinked));
	g_array_set_clear_func(file->functions, clear_function);
	g_array_set_clear_func(file->unlinked, clear_unlinked);
	g_ptr_array_add(coverage->files, file);
	g_hash_table_insert(coverage->files_by_path, file->path, file);
	return file;
}

struct ptcov_coverage *coverage_take_files(struct ptcov_coverage *coverage)
{
	struct ptcov_coverage *taken = coverage_new(), empty = *taken;

	taken->files = coverage->files;
	taken->files_by_path = coverage->files_by_path;
	coverage->files = empty.files;
	coverage->files_by_path = empty.files_by_path;
	return taken;
}

static int compare_lines(const void *left, const void *right)
{
	const struct coverage_line *a = left, *b = right;

	return COMPARE(a->line, b->line);
}

static void absorb_line(void *kept, void *other)
{
	struct coverage_line *a = kept, *b = other;

	a->count = saturating_add(a->count, b->count);
	a->at_least |= b->at_least;
}

static int compare_functions(const void *left, const void *right)
{
	const struct coverage_function *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: strcmp(a->name, b->name);
}

static void absorb_function(void *kept, void *other)
{
	struct coverage_function *a = kept, *b = other;

	a->count = saturating_add(a->count, b->count);
	a->at_least |= b->at_least;
	a->from_line_table |= b->from_line_table;
	a->end_line = MAX(a->end_line, b->end_line);
	clear_function(b);
}

static int compare_branches(const void *left, const void *right)
{
	const struct coverage_branch *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	return COMPARE(a->column, b->column) ?: COMPARE(a->ordinal, b->ordinal);
}

static void absorb_branch(void *kept, void *other)
{
	struct coverage_branch *a = kept, *b = other;

	a->true_count = saturating_add(a->true_count, b->true_count);
	a->false_count = saturating_add(a->false_count, b->false_count);
	a->true_at_least |= b->true_at_least;
	a->false_at_least |= b->false_at_least;
	a->source_sense &= b->source_sense;
	/* An old counts file has no ends, and the order of merging must not matter. */
	if (b->end_line != a->end_line ? b->end_line > a->end_line
				       : b->end_column > a->end_column) {
		a->end_line = b->end_line;
		a->end_column = b->end_column;
	}
}

static int compare_regions(const void *left, const void *right)
{
	const struct coverage_region *a = left, *b = right;

	return COMPARE(a->span.line, b->span.line) ?: COMPARE(a->span.column, b->span.column) ?:
	       COMPARE(b->span.end_line, a->span.end_line) ?: COMPARE(b->span.end_column, a->span.end_column) ?:
	       COMPARE(a->is_gap, b->is_gap);
}

static void absorb_region(void *kept, void *other)
{
	struct coverage_region *a = kept, *b = other;

	a->count = saturating_add(a->count, b->count);
	a->at_least |= b->at_least;
	a->is_body |= b->is_body;
}

static int compare_unlinked(const void *left, const void *right)
{
	const struct coverage_unlinked *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: strcmp(a->name, b->name);
}

static void absorb_unlinked(void *kept, void *other)
{
	(void)kept;
	clear_unlinked(other);
}

static void settle_array(GArray *array, GCompareFunc compare, void (*absorb)(void *, void *))
{
	size_t size = g_array_get_element_size(array), kept = 0;

	if (!array->len)
		return;
	g_array_sort(array, compare);
	for (size_t i = 1; i < array->len; i++) {
		char *last = array->data + kept * size, *element = array->data + i * size;

		if (compare(last, element))
			memmove(array->data + ++kept * size, element, size);
		else
			absorb(last, element);
	}
	/* The tail was moved or absorbed: its clear function must find nothing to free. */
	kept++;
	memset(array->data + kept * size, 0, (array->len - kept) * size);
	g_array_set_size(array, kept);
}

static int compare_files(const void *left, const void *right)
{
	const struct coverage_file *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path);
}

void coverage_settle(struct ptcov_coverage *coverage)
{
	for (size_t i = coverage->files->len; i--;) {
		struct coverage_file *file = coverage->files->pdata[i];

		settle_array(file->lines, compare_lines, absorb_line);
		settle_array(file->functions, compare_functions, absorb_function);
		settle_array(file->branches, compare_branches, absorb_branch);
		settle_array(file->regions, compare_regions, absorb_region);
		settle_array(file->unlinked, compare_unlinked, absorb_unlinked);
		if (!file->lines->len && !file->functions->len && !file->branches->len &&
		    !file->unlinked->len) {
			g_hash_table_remove(coverage->files_by_path, file->path);
			g_ptr_array_remove_index_fast(coverage->files, i);
		}
	}
	g_ptr_array_sort(coverage->files, compare_files);
}

void coverage_file_append(struct coverage_file *file, const struct coverage_file *from)
{
	g_array_append_vals(file->lines, from->lines->data, from->lines->len);
	g_array_append_vals(file->branches, from->branches->data, from->branches->len);
	g_array_append_vals(file->regions, from->regions->data, from->regions->len);
	FOR_EACH(const struct coverage_unlinked, function, from->unlinked) {
		struct coverage_unlinked copy = *function;

		copy.name = g_strdup(copy.name);
		g_array_append_val(file->unlinked, copy);
	}
	FOR_EACH(const struct coverage_function, function, from->functions) {
		struct coverage_function copy = *function;

		copy.name = g_strdup(copy.name);
		g_array_append_val(file->functions, copy);
	}
}

/* The names of the functions move to @to. */
static void move_known(struct coverage_file *to, struct coverage_file *from)
{
	FOR_EACH(const struct coverage_line, line, from->lines)
		if (!is_unknown_count(line->count, line->at_least))
			g_array_append_vals(to->lines, line, 1);
	FOR_EACH(const struct coverage_branch, branch, from->branches)
		if (!is_unknown_count(branch->true_count, branch->true_at_least) ||
		    !is_unknown_count(branch->false_count, branch->false_at_least))
			g_array_append_vals(to->branches, branch, 1);
	FOR_EACH(struct coverage_function, function, from->functions) {
		if (is_unknown_count(function->count, function->at_least))
			continue;
		g_array_append_vals(to->functions, function, 1);
		function->name = NULL;
	}
}

void coverage_drop_unknown(struct ptcov_coverage *coverage)
{
	AUTO(ptcov_coverage) all = coverage_take_files(coverage);

	FOR_EACH_POINTER(struct coverage_file, file, all->files)
		move_known(coverage_file(coverage, file->path), file);
	coverage_settle(coverage);
}

void coverage_zero(struct ptcov_coverage *coverage)
{
	FOR_EACH_POINTER(struct coverage_file, file, coverage->files) {
		FOR_EACH(struct coverage_line, line, file->lines)
			line->count = line->at_least = 0;
		FOR_EACH(struct coverage_function, function, file->functions)
			function->count = function->at_least = 0;
		FOR_EACH(struct coverage_region, region, file->regions)
			region->count = region->at_least = 0;
		FOR_EACH(struct coverage_branch, branch, file->branches) {
			branch->true_count = branch->true_at_least = 0;
			branch->false_count = branch->false_at_least = 0;
		}
	}
}

void coverage_merge(struct ptcov_coverage *coverage, const struct ptcov_coverage *other)
{
	FOR_EACH_POINTER(const struct coverage_file, from, other->files)
		coverage_file_append(coverage_file(coverage, from->path), from);
	coverage_settle(coverage);
}

const struct coverage_file *coverage_find(const struct ptcov_coverage *coverage, const char *path)
{
	return g_hash_table_lookup(coverage->files_by_path, path);
}

size_t first_line_from(const struct coverage_file *file, uint64_t line)
{
	return PARTITION_POINT(i, file->lines->len, line_number_at(file, i) < line);
}

bool has_line_between(const struct coverage_file *file, uint32_t first, uint32_t last)
{
	size_t index = first_line_from(file, first);

	return index < file->lines->len && line_number_at(file, index) <= last;
}

const struct coverage_line *coverage_line_at(const struct coverage_file *file, uint32_t line)
{
	size_t index = first_line_from(file, line);

	if (index == file->lines->len || line_number_at(file, index) != line)
		return NULL;
	return &g_array_index(file->lines, struct coverage_line, index);
}
