// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/regions.h"

#include "base/append.h"
#include "base/array.h"
#include "llvm/mapping/format.h"
#include "llvm/profile/profile.h"

/* llvm-cov refuses the top value of a line. */
#define LINE_MAX_WRITTEN (UINT32_MAX - 1)
/* A column past the end of every line. Column 0 at both ends stands for whole lines. */
#define END_OF_LINE (1U << 20)

struct region {
	struct source_span span;
	enum region_kind kind;
	uint32_t counter; /* of a branch, the first of two */
};

struct file_regions {
	size_t path_index;
	GArray *regions;
};

static void clear_file(void *file)
{
	g_array_unref(((struct file_regions *)file)->regions);
}

void region_writer_init(struct region_writer *writer)
{
	writer->counters = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	writer->layout = g_string_new(NULL);
	writer->files = g_array_new(FALSE, FALSE, sizeof(struct file_regions));
	g_array_set_clear_func(writer->files, clear_file);
}

void region_writer_clear(struct region_writer *writer)
{
	g_array_unref(writer->counters);
	g_string_free(writer->layout, TRUE);
	g_array_unref(writer->files);
}

void region_writer_begin_file(struct region_writer *writer, size_t path_index)
{
	struct file_regions file = { path_index, g_array_new(FALSE, FALSE, sizeof(struct region)) };

	g_array_append_val(writer->files, file);
}

static GArray *current_regions(const struct region_writer *writer)
{
	return g_array_index(writer->files, struct file_regions, writer->files->len - 1).regions;
}

static uint32_t add_counter(struct region_writer *writer, uint64_t count, uint32_t line,
			    uint32_t column)
{
	count = MIN(count, PROFILE_COUNT_MAX);
	append_uleb(writer->layout, line);
	append_uleb(writer->layout, column);
	g_array_append_val(writer->counters, count);
	return writer->counters->len - 1;
}

static void add_region(struct region_writer *writer, enum region_kind kind, struct source_span span,
		       uint32_t counter)
{
	struct region region = { span, kind, counter };

	region.span.line = CLAMP(span.line, 1, LINE_MAX_WRITTEN);
	region.span.end_line = CLAMP(span.end_line, region.span.line, LINE_MAX_WRITTEN);
	region.span.column = MIN(span.column, END_OF_LINE);
	region.span.end_column = MIN(span.end_column, END_OF_LINE);
	g_array_append_val(current_regions(writer), region);
}

static bool shows_line(const struct coverage_file *file, uint32_t number)
{
	const struct coverage_line *line = coverage_line_at(file, number);

	return line && !is_unknown_count(line->count, line->at_least);
}

G_STATIC_ASSERT(!offsetof(struct coverage_region, span.line) &&
		!offsetof(struct coverage_branch, line));

/* The index of the first region or branch at or after @line. */
static size_t first_from(GArray *array, uint64_t line)
{
	size_t size = g_array_get_element_size(array);

	return PARTITION_POINT(i, array->len, *(const uint32_t *)(array->data + i * size) < line);
}

static void add_branches(struct region_writer *writer, const struct coverage_file *file,
			 uint32_t first, uint64_t end)
{
	for (size_t i = first_from(file->branches, first); i < first_from(file->branches, end);
	     i++) {
		const struct coverage_branch *branch =
			&g_array_index(file->branches, struct coverage_branch, i);
		struct source_span span = { branch->line, MAX(branch->column, 1), branch->end_line,
					    branch->end_column };
		uint32_t counter =
			add_counter(writer, branch->true_count, branch->line, branch->column);

		add_counter(writer, branch->false_count, branch->line, branch->column);
		if (!span.end_line)
			span.end_column = span.column + 1;
		if (!is_unknown_count(branch->true_count, branch->true_at_least) &&
		    !is_unknown_count(branch->false_count, branch->false_at_least))
			add_region(writer, REGION_BRANCH, span, counter);
	}
}

/* Adds the lines from @first up to @end, which lie inside a body or else outside all. */
static void add_line_counts(struct region_writer *writer, const struct coverage_file *file,
			    uint64_t first, uint64_t end, bool is_inside)
{
	uint64_t next = first; /* the first line that has not been dealt with */

	for (size_t i = first_line_from(file, first);
	     i < file->lines->len && line_number_at(file, i) < end; i++) {
		const struct coverage_line *line =
			&g_array_index(file->lines, struct coverage_line, i);
		uint32_t counter = add_counter(writer, line->count, line->line, 0);

		if (is_unknown_count(line->count, line->at_least))
			continue;
		if (is_inside && next < line->line)
			add_region(writer, REGION_SKIPPED,
				   (struct source_span){ next, 1, line->line - 1, END_OF_LINE }, 0);
		if (is_inside)
			add_region(
				writer, REGION_GAP,
				(struct source_span){ line->line - 1, END_OF_LINE, line->line, 1 },
				counter);
		else
			add_region(writer, REGION_CODE,
				   (struct source_span){ line->line, 0, line->line, 0 }, counter);
		next = (uint64_t)line->line + 1;
	}
	if (is_inside && next < end)
		add_region(writer, REGION_SKIPPED,
			   (struct source_span){ next, 1, end - 1, END_OF_LINE }, 0);
}

void region_writer_add_lines(struct region_writer *writer, const struct coverage_file *file,
			     uint32_t first, uint64_t end)
{
	uint64_t done = first; /* the lines before this have been added */

	for (size_t i = first_from(file->regions, first); i < first_from(file->regions, end); i++) {
		const struct coverage_region *region =
			&g_array_index(file->regions, struct coverage_region, i);
		uint64_t after = MIN((uint64_t)region->span.end_line + 1, end);
		bool is_shown = !is_unknown_count(region->count, region->at_least) &&
				shows_line(file, region->span.line);
		uint32_t counter;

		if (region->is_gap || (region->span.line >= done && !region->is_body))
			continue;
		if (region->span.line >= done) {
			add_line_counts(writer, file, done, region->span.line, false);
			done = (uint64_t)region->span.line + 1;
		}
		if (region->is_body && done < after) {
			add_line_counts(writer, file, done, after, true);
			done = after;
		}
		counter =
			add_counter(writer, region->count, region->span.line, region->span.column);
		if (is_shown || is_unknown_count(region->count, region->at_least))
			add_region(writer, is_shown ? REGION_CODE : REGION_SKIPPED, region->span,
				   counter);
	}
	add_line_counts(writer, file, done, end, false);
	add_branches(writer, file, first, end);
}

static int compare_regions(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	return COMPARE(a->span.line, b->span.line) ?: COMPARE(a->span.column, b->span.column);
}

/*
 * llvm-cov takes a function's count from its first region, which is its body unless that counts
 * other functions too. Of functions that start at one position it reports only the best, so those
 * on one line each start in a column of their own.
 */
bool region_writer_add_function(struct region_writer *writer, const struct coverage_file *file,
				const struct coverage_function *function, uint32_t rank,
				uint64_t end)
{
	uint32_t entry = add_counter(writer, function->count, function->line, rank);
	uint32_t line = CLAMP(function->line, 1, LINE_MAX_WRITTEN);
	struct region gap = { { line, rank ? rank + 1 : 0, line, rank ? rank + 2 : 0 },
			      REGION_GAP,
			      entry };
	GArray *regions = current_regions(writer);
	const struct region *body;
	uint64_t *counters;

	region_writer_add_lines(writer, file, function->line, end);
	counters = (uint64_t *)writer->counters->data;
	for (size_t i = entry + 1;
	     i < writer->counters->len && function->at_least && !counters[entry]; i++)
		counters[entry] = counters[i] > 0;
	g_array_sort(regions, compare_regions);
	body = (const void *)regions->data;
	if (!regions->len || body->kind != REGION_CODE || !body->span.column ||
	    counters[body->counter] != counters[entry])
		g_array_prepend_val(regions, gap);
	return !is_unknown_count(counters[entry], function->at_least);
}

static void append_counter(GString *out, uint32_t index)
{
	append_uleb(out, (uint64_t)index << COUNTER_TAG_BITS | COUNTER_PLAIN);
}

static void append_region(GString *out, const struct region *region, uint32_t line_before)
{
	if (region->kind == REGION_SKIPPED || region->kind == REGION_BRANCH)
		append_uleb(out, region->kind << REGION_KIND_SHIFT);
	if (region->kind != REGION_SKIPPED)
		append_counter(out, region->counter);
	if (region->kind == REGION_BRANCH)
		append_counter(out, region->counter + 1);
	append_uleb(out, region->span.line - line_before);
	append_uleb(out, region->span.column);
	append_uleb(out, region->span.end_line - region->span.line);
	append_uleb(out,
		    region->span.end_column | (region->kind == REGION_GAP ? REGION_GAP_BIT : 0));
}

static int compare_lines(const void *left, const void *right)
{
	return COMPARE(((const struct region *)left)->span.line,
		       ((const struct region *)right)->span.line);
}

GString *region_writer_encode(const struct region_writer *writer)
{
	GString *out = g_string_new(NULL);

	append_uleb(out, writer->files->len);
	FOR_EACH(const struct file_regions, file, writer->files)
		append_uleb(out, file->path_index);
	append_uleb(out, 0); /* expressions */
	FOR_EACH(const struct file_regions, file, writer->files) {
		uint32_t line = 0;

		/* The sort is stable, so the function's first region stays the first. */
		g_array_sort(file->regions, compare_lines);
		append_uleb(out, file->regions->len);
		FOR_EACH(const struct region, region, file->regions) {
			append_region(out, region, line);
			line = region->span.line;
		}
	}
	return out;
}
