// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/items.h"

#include "base/util.h"

#include <string.h>

static void add_item(GArray *items, struct item item)
{
	g_array_append_val(items, item);
}

GArray *items_of_file(const struct coverage_file *file)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(struct item));

	if (!file)
		return items;
	FOR_EACH(const struct coverage_line, line, file->lines)
		add_item(items, (struct item){ ITEM_LINE, line->line, line->count,
					       .at_least = line->at_least });
	FOR_EACH(const struct coverage_function, function, file->functions)
		add_item(items, (struct item){ ITEM_FUNCTION, function->line, function->count,
					       function->at_least, .function = function });
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		add_item(items,
			 (struct item){ ITEM_BRANCH, branch->line, branch->true_count,
					branch->true_at_least, .branch = branch, .outcome = true });
		add_item(items, (struct item){ ITEM_BRANCH, branch->line, branch->false_count,
					       branch->false_at_least, .branch = branch });
	}
	return items;
}

static int item_compare(const struct item *a, const struct item *b)
{
	int order = COMPARE(a->kind, b->kind) ?: COMPARE(a->line, b->line);

	if (order || a->kind == ITEM_LINE)
		return order;
	if (a->kind == ITEM_FUNCTION)
		return strcmp(a->function->name, b->function->name);
	order = COMPARE(a->branch->column, b->branch->column)
			?: COMPARE(a->branch->ordinal, b->branch->ordinal);
	return order ?: COMPARE(b->outcome, a->outcome);
}

const struct item *items_seek(const GArray *items, size_t *next, const struct item *wanted)
{
	for (; *next < items->len; ++*next) {
		const struct item *item = &g_array_index(items, struct item, *next);
		int order = item_compare(item, wanted);

		if (order >= 0)
			return order ? NULL : item;
	}
	return NULL;
}

const char *item_kind_name(enum item_kind kind)
{
	static const char *const names[ITEM_KINDS] = { "lines", "functions", "branches" };

	return names[kind];
}
