// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/text.h"
#include "base/util.h"
#include "coverage/summary.h"

#include <inttypes.h>
#include <string.h>

/* LLVM's text sample profile: each function's line counts, by offset from its first line. */

#define MAX_LINE_OFFSET 0xffff

struct samples {
	const struct coverage_function *function;
	const struct coverage_line *lines;
	size_t line_count;
	uint64_t total;
};

static struct samples samples_of(const struct coverage_file *file,
				 const struct coverage_function *function)
{
	uint64_t last = MIN(function->end_line, (uint64_t)function->line + MAX_LINE_OFFSET);
	size_t first = first_line_from(file, function->line);
	size_t end = MAX(first, first_line_from(file, last + 1));
	struct samples samples = { .function = function, .line_count = end - first };

	if (samples.line_count)
		samples.lines = &g_array_index(file->lines, struct coverage_line, first);
	for (size_t i = 0; i < samples.line_count; i++)
		samples.total = saturating_add(samples.total, samples.lines[i].count);
	return samples;
}

static int compare_samples(const void *left, const void *right)
{
	const struct samples *a = left, *b = right;

	return strcmp(a->function->name, b->function->name) ?: COMPARE(b->total, a->total);
}

static void write_samples(FILE *out, const struct samples *samples)
{
	const struct coverage_function *function = samples->function;
	g_autofree char *name = text_printable(function->name);
	/* These would start a body line, a comment or a calling context. */
	bool misleads = strchr(" #[", *name);

	if (misleads)
		fprintf(out, "\\x%02x", *name);
	fprintf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", name + misleads, samples->total,
		function->count);
	for (size_t i = 0; i < samples->line_count; i++)
		if (!is_unknown_count(samples->lines[i].count, samples->lines[i].at_least))
			fprintf(out, " %u: %" PRIu64 "\n", samples->lines[i].line - function->line,
				samples->lines[i].count);
}

void export_sample(const struct view *view, FILE *out)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct samples));
	const char *previous = NULL;

	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files) {
		FOR_EACH(const struct coverage_function, function, file->functions) {
			struct samples samples = samples_of(file, function);

			if (samples.total && *function->name)
				g_array_append_val(all, samples);
		}
	}
	/* The compiler knows a function by its name alone: of namesakes, keep the hottest. */
	g_array_sort(all, compare_samples);
	FOR_EACH(const struct samples, samples, all) {
		if (g_strcmp0(previous, samples->function->name))
			write_samples(out, samples);
		previous = samples->function->name;
	}
}
