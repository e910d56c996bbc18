// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

static int compare_places(const struct function_record *a, const struct function_record *b)
{
	return COMPARE(a->position.file, b->position.file)
		       ?: COMPARE(a->position.line, b->position.line);
}

/* Of records with one name, those with a symbol come first. */
static int compare_plain_names(const void *left, const void *right)
{
	const struct function_record *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_places(a, b) ?: strcmp(a->name, b->name) ?: -g_strcmp0(a->symbol, b->symbol);
}

/* A function without a linkage name takes its symbol's, in its inlined copies too. */
static void take_symbol_names(GPtrArray *records)
{
	const struct function_record *first = NULL;

	g_ptr_array_sort(records, compare_plain_names);
	FOR_EACH_POINTER(struct function_record, record, records) {
		if (!first || compare_places(first, record) ||
		    strcmp(first->name, record->name) != 0)
			first = record;
		record->symbol = record->symbol ?: first->symbol;
	}
	FOR_EACH_POINTER(struct function_record, record, records)
		record->name = record->symbol ?: record->name;
}

/*
 * The character at @at of a mangled name, with the variants of a constructor (C1, C2 and gcc's C4)
 * and of a destructor made alike. After a "2", these two characters are a type's name.
 */
static char without_variant(const char *name, size_t at)
{
	bool is_variant = at > 3 && *name == '_' && name[at] && strchr("124", name[at]) &&
			  strchr("CD", name[at - 1]) && name[at - 2] != '2' && name[at + 1] &&
			  strchr("EIB", name[at + 1]);

	return is_variant ? '2' : name[at];
}

static int compare_without_variants(const struct function_record *a,
				    const struct function_record *b)
{
	int order = compare_places(a, b);

	for (size_t i = 0; !order && (a->name[i] || b->name[i]); i++)
		order = COMPARE(without_variant(a->name, i), without_variant(b->name, i));
	return order;
}

static int compare_variants(const void *left, const void *right)
{
	const struct function_record *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_without_variants(a, b) ?: strcmp(a->name, b->name);
}

void binaries_name_functions(GPtrArray *binaries)
{
	g_autoptr(GPtrArray) records = g_ptr_array_new();
	const struct function_record *first = NULL;

	FOR_EACH_POINTER(struct binary, binary, binaries)
		FOR_EACH(struct function_record, record, binary->evidence.records)
			g_ptr_array_add(records, record);
	take_symbol_names(records);
	g_ptr_array_sort(records, compare_variants);
	FOR_EACH_POINTER(struct function_record, record, records) {
		if (!first || compare_without_variants(first, record))
			first = record;
		record->name = first->name;
	}
}
