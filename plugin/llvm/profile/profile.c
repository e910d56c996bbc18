// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/profile.h"

#include "base/array.h"
#include "base/util.h"

#include <string.h>

static void free_record(void *pointer)
{
	struct profile_record *record = pointer;

	if (record->values)
		g_array_unref(record->values);
	g_free(record);
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->version = INDEXED_OLDEST;
	profile->records = g_ptr_array_new_with_free_func(free_record);
	profile->names = names_new();
	profile->binary_ids = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_ptr_array_unref(profile->records);
	g_hash_table_unref(profile->names);
	g_ptr_array_unref(profile->binary_ids);
	g_free(profile);
}

struct profile_record *profile_add(struct profile *profile, const struct profile_name *name,
				   uint64_t hash, size_t counter_count, size_t bitmap_size)
{
	struct profile_record *record =
		g_malloc0(sizeof(*record) + counter_count * sizeof(uint64_t) + bitmap_size);

	record->name = name;
	record->hash = hash;
	record->counter_count = counter_count;
	record->bitmap_size = bitmap_size;
	record->bitmap = (uint8_t *)(record->counters + counter_count);
	g_ptr_array_add(profile->records, record);
	return record;
}

void profile_record_add_value(struct profile_record *record, const struct profile_value *value)
{
	if (!record->values)
		record->values = g_array_new(FALSE, FALSE, sizeof(*value));
	g_array_append_vals(record->values, value, 1);
}

size_t profile_record_site_size(const struct profile_record *record, size_t first, uint32_t kind,
				uint32_t site)
{
	size_t end = first;

	for (; record->values && end < record->values->len; end++) {
		const struct profile_value *value =
			&g_array_index(record->values, struct profile_value, end);

		if (value->kind != kind || value->site != site)
			break;
	}
	return end - first;
}

bool profile_record_is_contextual(const struct profile *profile,
				  const struct profile_record *record)
{
	return (profile->flags & PROFILE_IR) && (record->hash & HASH_CONTEXTUAL);
}

bool profile_has_bitmaps(const struct profile *profile)
{
	FOR_EACH_POINTER(const struct profile_record, record, profile->records)
		if (record->bitmap_size)
			return true;
	return false;
}

static int compare_records(const void *left, const void *right)
{
	const struct profile_record *const *a = left, *const *b = right;

	return strcmp((*a)->name->text, (*b)->name->text) ?: COMPARE((*a)->hash, (*b)->hash);
}

void profile_sort(struct profile *profile)
{
	g_ptr_array_sort(profile->records, compare_records);
}

size_t profile_name_end(const struct profile *profile, size_t first)
{
	struct profile_record **records = (struct profile_record **)profile->records->pdata;
	size_t end = first + 1;

	while (end < profile->records->len && records[end]->name == records[first]->name)
		end++;
	return end;
}
