// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/ownership.h"

#include "base/util.h"

#include <string.h>

struct span {
	uint32_t line, end_line, owner;
};

/* Outer functions come first and, of the instances of a template, the first by name comes last. */
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	return COMPARE(b->end_line, a->end_line) ?: COMPARE(b->owner, a->owner);
}

static GArray *function_spans(const GArray *functions)
{
	GArray *spans = g_array_sized_new(FALSE, FALSE, sizeof(struct span), functions->len);

	for (uint32_t i = 0; i < functions->len; i++) {
		const struct coverage_function *function =
			&g_array_index(functions, struct coverage_function, i);
		struct span span = { function->line, MAX(function->line, function->end_line), i };

		g_array_append_val(spans, span);
	}
	g_array_sort(spans, compare_spans);
	return spans;
}

/* Finds the owners of lines that come in ascending order. */
struct sweep {
	const GArray *spans;
	size_t opened, depth;
	const struct span **open;
	const struct span *latest; /* of the opened spans, the one that ends last */
};

static uint32_t sweep_to(struct sweep *sweep, uint32_t line)
{
	for (; sweep->opened < sweep->spans->len; sweep->opened++) {
		const struct span *span = &g_array_index(sweep->spans, struct span, sweep->opened);

		if (span->line > line)
			break;
		sweep->open[sweep->depth++] = span;
		if (!sweep->latest || span->end_line >= sweep->latest->end_line)
			sweep->latest = span;
	}
	while (sweep->depth && sweep->open[sweep->depth - 1]->end_line < line)
		sweep->depth--;
	if (sweep->depth)
		return sweep->open[sweep->depth - 1]->owner;
	return sweep->latest ? sweep->latest->owner : sweep->spans->len;
}

G_STATIC_ASSERT(!offsetof(struct coverage_line, line) && !offsetof(struct coverage_branch, line));

static struct owned_lists assign(const GArray *spans, GArray *elements)
{
	struct owned_lists lists = { g_new(uint32_t, spans->len + 1),
				     g_new(uint32_t, elements->len) };
	g_autofree const struct span **open = g_new(const struct span *, spans->len);
	struct sweep sweep = { .spans = spans, .open = open };
	size_t size = g_array_get_element_size(elements);

	/* Each element's link holds its owner until the second loop replaces it. */
	for (size_t i = 0; i < elements->len; i++)
		lists.next[i] = sweep_to(&sweep, *(const uint32_t *)(elements->data + i * size));
	memset(lists.first, 0xff, (spans->len + 1) * sizeof(uint32_t));
	for (size_t i = elements->len; i--;) {
		uint32_t owner = lists.next[i];

		lists.next[i] = lists.first[owner];
		lists.first[owner] = i;
	}
	return lists;
}

void ownership_init(struct ownership *ownership, const struct coverage_file *file)
{
	g_autoptr(GArray) spans = function_spans(file->functions);

	ownership->lines = assign(spans, file->lines);
	ownership->branches = assign(spans, file->branches);
}

void ownership_clear(struct ownership *ownership)
{
	g_free(ownership->lines.first);
	g_free(ownership->lines.next);
	g_free(ownership->branches.first);
	g_free(ownership->branches.next);
}
