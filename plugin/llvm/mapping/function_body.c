// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/mapping.h"

#define WHAT "a function's mapping"

void function_body_free(struct function_body *body)
{
	g_ptr_array_unref(body->paths);
	g_array_unref(body->expressions);
	g_array_unref(body->regions);
	g_free(body);
}

static bool read_below(struct input *input, uint64_t limit, uint64_t *value, const char *name)
{
	return input_uleb(input, value, WHAT) &&
	       (*value < limit || input_fail(input, "%s is out of range", name));
}

static bool check_counter(const struct input *input, uint64_t counter, size_t expression_count)
{
	return COUNTER_TAG(counter) < COUNTER_DIFFERENCE ||
	       COUNTER_INDEX(counter) < expression_count ||
	       input_fail(input, "a counter expression is missing");
}

static bool read_counter(struct input *input, size_t expression_count, uint64_t *counter)
{
	return input_uleb(input, counter, WHAT) && check_counter(input, *counter, expression_count);
}

static bool skip_numbers(struct input *input, size_t count)
{
	for (uint64_t number; count; count--)
		if (!input_uleb(input, &number, WHAT))
			return false;
	return true;
}

static bool read_kind(struct input *input, const struct function_body *body, struct region *region)
{
	size_t expressions = body->expressions->len;
	uint64_t head, kind;

	if (!input_uleb(input, &head, WHAT))
		return false;
	if (COUNTER_TAG(head) != COUNTER_ZERO) {
		region->counter = head;
		return check_counter(input, head, expressions);
	}
	kind = head >> REGION_KIND_SHIFT;
	if (head & REGION_EXPANSION_BIT) {
		region->kind = REGION_EXPANSION;
		region->expanded = kind;
		return kind < body->paths->len || input_fail(input, "an expansion is missing");
	}
	switch (kind) {
	case REGION_CODE:
	case REGION_SKIPPED:
		region->kind = kind;
		return true;
	case REGION_MCDC_DECISION:
		region->kind = kind;
		return skip_numbers(input, 2); /* its bitmap and the number of conditions */
	case REGION_BRANCH:
	case REGION_MCDC_BRANCH:
		region->kind = REGION_BRANCH;
		return read_counter(input, expressions, &region->counter) &&
		       read_counter(input, expressions, &region->false_counter) &&
		       skip_numbers(input, kind == REGION_MCDC_BRANCH ? 3 : 0); /* condition ids */
	default:
		return input_fail(input, "a region is of an unknown kind");
	}
}

/* @line is that of the region before, and becomes this one's. */
static bool read_span(struct input *input, uint64_t *line, struct region *region)
{
	uint64_t step, column, lines, end_column;

	if (!read_below(input, UINT32_MAX - *line, &step, "a line") ||
	    !read_below(input, UINT32_MAX, &column, "a column") ||
	    !read_below(input, UINT32_MAX - *line - step, &lines, "a line") ||
	    !read_below(input, UINT32_MAX, &end_column, "a column"))
		return false;
	*line += step;
	if ((end_column & REGION_GAP_BIT) && region->kind == REGION_CODE)
		region->kind = REGION_GAP;
	end_column &= ~REGION_GAP_BIT;
	if (!column && !end_column) {
		column = 1;
		end_column = UINT32_MAX;
	}
	region->start = POSITION(*line, column);
	region->end = POSITION(*line + lines, end_column);
	return region->start <= region->end || input_fail(input, "a region ends before it starts");
}

static bool read_view(struct input *input, struct function_body *body, uint32_t view)
{
	uint64_t count, line = 0;

	if (!input_uleb(input, &count, WHAT))
		return false;
	for (; count; count--) {
		struct region region = { .kind = REGION_CODE, .view = view };

		if (!read_kind(input, body, &region) || !read_span(input, &line, &region))
			return false;
		/* "#line 0" gives code that is on no line. */
		if (region.kind != REGION_MCDC_DECISION && line)
			g_array_append_val(body->regions, region);
	}
	return true;
}

static bool read_body(struct input *input, const GPtrArray *paths, struct function_body *body)
{
	uint64_t count, index;

	if (!input_uleb(input, &count, WHAT))
		return false;
	for (; count; count--) {
		if (!read_below(input, paths->len, &index, "a source path's index"))
			return false;
		g_ptr_array_add(body->paths, paths->pdata[index]);
	}
	if (!input_uleb(input, &count, WHAT))
		return false;
	for (uint64_t i = 0; i < count; i++) {
		struct expression expression;

		if (!read_counter(input, count, &expression.left) ||
		    !read_counter(input, count, &expression.right))
			return false;
		g_array_append_val(body->expressions, expression);
	}
	for (uint32_t view = 0; view < body->paths->len; view++)
		if (!read_view(input, body, view))
			return false;
	return true;
}

struct function_body *function_body_read(const struct mapping_function *function)
{
	AUTO(function_body) body = g_new(struct function_body, 1);
	struct input input = function->encoded;

	body->paths = g_ptr_array_new();
	body->expressions = g_array_new(FALSE, FALSE, sizeof(struct expression));
	body->regions = g_array_new(FALSE, FALSE, sizeof(struct region));
	return read_body(&input, function->paths, body) ? g_steal_pointer(&body) : NULL;
}
