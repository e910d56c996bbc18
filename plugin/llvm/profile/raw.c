// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/raw.h"

#include "llvm/profile/fields.h"
#include "llvm/profile/format.h"

#include <inttypes.h>

/* One of the profiles in a raw file. */
struct raw {
	struct profile *profile;
	size_t pointer_size, record_size, counter_size;
	uint64_t counters_delta, bitmap_delta;
	struct input ids, records, counters, bitmap, names;
	/* Records may share counters, but not so many that a small file takes all memory. */
	size_t budget;
};

struct header {
	uint64_t ids_size, record_count, padding_before, counter_count, padding_after;
	uint64_t bitmap_size, bitmap_padding, names_size, names_delta;
	uint64_t uniform_count, uniform_padding, uniform_delta;
	uint64_t vtable_count, vtable_names_size, last_value_kind;
};

size_t raw_record_size(unsigned int version, size_t pointer_size)
{
	if (version >= RAW_UNIFORMITY)
		return pointer_size == 8 ? 72 : 56;
	if (version >= RAW_BITMAPS)
		return pointer_size == 8 ? 64 : 48;
	return pointer_size == 8 ? 48 : 40;
}

void raw_record_decode(struct raw_record *record, const uint8_t *bytes, unsigned int version,
		       size_t pointer_size)
{
	struct cursor cursor = { bytes, raw_record_size(version, pointer_size), 0 };
	size_t kinds = VALUE_KINDS + (version >= RAW_VTABLES);

	*record = (struct raw_record){ 0 };
	cursor_u64(&cursor, &record->name_hash);
	cursor_u64(&cursor, &record->hash);
	cursor_read(&cursor, &record->counters, pointer_size);
	if (version >= RAW_UNIFORMITY)
		cursor_skip(&cursor, pointer_size);
	if (version >= RAW_BITMAPS)
		cursor_read(&cursor, &record->bitmap, pointer_size);
	cursor_read(&cursor, &record->function, pointer_size);
	cursor_skip(&cursor, pointer_size); /* the values, in the program's heap */
	cursor_u32(&cursor, &record->counter_count);
	cursor_read(&cursor, record->site_counts, kinds * sizeof(uint16_t));
	if (version >= RAW_BITMAPS) {
		/* Version 11 keeps a GPU's wave size in this padding. */
		cursor_skip(&cursor, -cursor.offset % sizeof(uint32_t));
		cursor_u32(&cursor, &record->bitmap_size);
	}
}

static bool read_header(struct input *input, struct raw *raw, struct header *header)
{
	const struct {
		uint64_t *value;
		unsigned int since;
	} fields[] = {
		{ &header->ids_size, RAW_OLDEST },
		{ &header->record_count, RAW_OLDEST },
		{ &header->padding_before, RAW_OLDEST },
		{ &header->counter_count, RAW_OLDEST },
		{ &header->padding_after, RAW_OLDEST },
		{ &header->bitmap_size, RAW_BITMAPS },
		{ &header->bitmap_padding, RAW_BITMAPS },
		{ &header->uniform_count, RAW_UNIFORMITY },
		{ &header->uniform_padding, RAW_UNIFORMITY },
		{ &header->uniform_delta, RAW_UNIFORMITY },
		{ &header->names_size, RAW_OLDEST },
		{ &raw->counters_delta, RAW_OLDEST },
		{ &raw->bitmap_delta, RAW_BITMAPS },
		{ &header->names_delta, RAW_OLDEST },
		{ &header->vtable_count, RAW_VTABLES },
		{ &header->vtable_names_size, RAW_VTABLES },
		{ &header->last_value_kind, RAW_OLDEST },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (raw->profile->version >= fields[i].since &&
		    !input_u64(input, fields[i].value, "the header"))
			return false;
	if (header->last_value_kind > VALUE_VTABLE)
		return input_fail(input, "value kind %" PRIu64 " is unknown",
				  header->last_value_kind);
	if (header->vtable_count || header->vtable_names_size)
		return refuse_feature(input, FEATURE_VTABLES);
	if (header->uniform_count)
		return refuse_feature(input, FEATURE_UNIFORMITY);
	if (!header->record_count && header->counter_count)
		return refuse_feature(input, "counters whose names are in the binary");
	return true;
}

static bool find_sections(struct input *input, struct raw *raw)
{
	struct header header = { 0 };

	return read_header(input, raw, &header) &&
	       input_take(input, header.ids_size, 1, &raw->ids, "the binary ids") &&
	       input_take(input, header.record_count, raw->record_size, &raw->records,
			  "the function records") &&
	       input_skip(input, header.padding_before, "the padding") &&
	       input_take(input, header.counter_count, raw->counter_size, &raw->counters,
			  "the counters") &&
	       input_skip(input, header.padding_after, "the padding") &&
	       input_take(input, header.bitmap_size, 1, &raw->bitmap, "the bitmaps") &&
	       input_skip(input, header.bitmap_padding, "the padding") &&
	       input_skip(input, header.uniform_padding, "the padding") &&
	       input_take(input, header.names_size, 1, &raw->names, "the function names") &&
	       input_skip_padding(input, header.names_size, "the padding");
}

void name_cache_clear(struct name_cache *cache)
{
	g_clear_pointer(&cache->section, g_bytes_unref);
	g_clear_pointer(&cache->names, g_hash_table_unref);
}

/* A later profile of the same file adds its names to the cached set, which does no harm. */
static bool load_names(struct raw *raw, struct name_cache *cache)
{
	g_autoptr(GBytes) section = g_bytes_new(input_here(&raw->names), input_left(&raw->names));
	struct profile *profile = raw->profile;

	if (!cache || g_hash_table_size(profile->names))
		return read_names(&raw->names, profile->names);
	if (cache->section && g_bytes_equal(cache->section, section)) {
		g_hash_table_unref(profile->names);
		profile->names = g_hash_table_ref(cache->names);
		return true;
	}
	if (!read_names(&raw->names, profile->names))
		return false;
	name_cache_clear(cache);
	*cache = (struct name_cache){ g_steal_pointer(&section), g_hash_table_ref(profile->names) };
	return true;
}

/* Returns the @size bytes of @section that @pointer, in record @index, points to, or NULL. */
static const uint8_t *resolve(struct raw *raw, const struct input *section, uint64_t pointer,
			      size_t index, uint64_t size)
{
	uint64_t base = raw->profile->version >= RAW_RELATIVE ? index * raw->record_size : 0;
	uint64_t offset = raw_pointer(base + pointer, raw->pointer_size);

	if (offset > input_left(section) || size > input_left(section) - offset ||
	    size > raw->budget)
		return NULL;
	raw->budget -= size;
	return input_here(section) + offset;
}

static struct profile_record *add_record(struct raw *raw, const struct raw_record *from,
					 size_t index)
{
	const struct profile_name *name = names_find(raw->profile->names, from->name_hash);
	const uint8_t *counters = resolve(raw, &raw->counters, from->counters - raw->counters_delta,
					  index, (uint64_t)from->counter_count * raw->counter_size);
	const uint8_t *bitmap = resolve(raw, &raw->bitmap, from->bitmap - raw->bitmap_delta, index,
					from->bitmap_size);
	struct profile_record *record;

	if (!name) {
		input_fail(&raw->records, "a function's name is not among the names");
		return NULL;
	}
	if (!counters || !from->counter_count || (from->bitmap_size && !bitmap) ||
	    (counters - input_here(&raw->counters)) % raw->counter_size) {
		input_fail(&raw->records, "the counters or the bitmap of %s are out of place",
			   name->text);
		return NULL;
	}
	record =
		profile_add(raw->profile, name, from->hash, from->counter_count, from->bitmap_size);
	if (raw->counter_size == sizeof(uint64_t))
		memcpy(record->counters, counters, record->counter_count * sizeof(uint64_t));
	else
		for (size_t i = 0; i < record->counter_count; i++)
			record->counters[i] = !counters[i]; /* running clears the byte */
	if (bitmap)
		memcpy(record->bitmap, bitmap, record->bitmap_size);
	return record;
}

static bool read_record_values(struct input *input, const struct raw_record *from,
			       struct profile_record *record)
{
	if (from->site_counts[VALUE_VTABLE])
		return refuse_feature(input, FEATURE_VTABLES);
	if (!from->site_counts[VALUE_CALL_TARGET] && !from->site_counts[VALUE_MEMORY_SIZE])
		return true;
	if (!read_values(input, record))
		return false;
	for (size_t kind = 0; kind < VALUE_KINDS; kind++)
		if (record->site_counts[kind] != from->site_counts[kind])
			return input_fail(input,
					  "the value profile of %s has other sites than its record",
					  record->name->text);
	return true;
}

/* Replaces the addresses that indirect calls went to with the hashes of their names. */
static void name_call_targets(struct profile *profile, const struct raw_record *from, size_t count)
{
	g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
	size_t first = profile->records->len - count;

	for (size_t i = count; i--;)
		if (from[i].function)
			g_hash_table_insert(by_address, (void *)&from[i].function,
					    (void *)&from[i]);
	for (size_t i = 0; i < count; i++) {
		const struct profile_record *record = profile->records->pdata[first + i];

		for (size_t k = 0; record->values && k < record->values->len; k++) {
			struct profile_value *value =
				&g_array_index(record->values, struct profile_value, k);
			const struct raw_record *target;

			if (value->kind != VALUE_CALL_TARGET)
				break;
			target = g_hash_table_lookup(by_address, &value->value);
			value->value = target ? target->name_hash : 0;
		}
	}
}

/* @input is at the value profiles, which follow in the order of the records. */
static bool read_records(struct input *input, struct raw *raw)
{
	size_t count = input_left(&raw->records) / raw->record_size;
	g_autofree struct raw_record *from = g_new(struct raw_record, count);
	bool has_values = false;

	for (size_t i = 0; i < count; i++) {
		struct profile_record *record;

		raw->records.item = raw->records.cursor.offset + i * raw->record_size;
		raw_record_decode(&from[i], raw->records.cursor.data + raw->records.item,
				  raw->profile->version, raw->pointer_size);
		record = add_record(raw, &from[i], i);
		if (!record || !read_record_values(input, &from[i], record))
			return false;
		has_values |= record->values != NULL;
	}
	if (has_values)
		name_call_targets(raw->profile, from, count);
	return true;
}

static bool read_one(struct input *input, struct profile *profile, struct name_cache *cache)
{
	struct raw raw = { .profile = profile };
	size_t start = input->cursor.offset;
	uint64_t magic;

	if (!input_u64(input, &magic, "the header"))
		return false;
	if (magic != RAW_MAGIC_64 && magic != RAW_MAGIC_32)
		return input_fail(input, "what follows a profile is not another one");
	profile->format = magic == RAW_MAGIC_64 ? PROFILE_RAW_64 : PROFILE_RAW_32;
	if (!read_version(input, profile, RAW_OLDEST, RAW_NEWEST))
		return false;
	raw.pointer_size = magic == RAW_MAGIC_64 ? 8 : 4;
	raw.record_size = raw_record_size(profile->version, raw.pointer_size);
	raw.counter_size = profile->flags & PROFILE_BYTE_COUNTERS ? 1 : sizeof(uint64_t);
	if (!find_sections(input, &raw))
		return false;
	raw.budget = 8 * (input->cursor.offset - start);
	return read_binary_ids(&raw.ids, profile, profile->version > RAW_OLDEST) &&
	       load_names(&raw, cache) && read_records(input, &raw);
}

bool read_raw(struct input *input, struct profile *profile, struct name_cache *cache)
{
	unsigned int newest = 0;

	/* An executable and each of its shared libraries append a profile of their own. */
	for (bool first = true; input_left(input); first = false) {
		size_t start = input->cursor.offset;
		uint64_t flags = profile->flags;

		if (!read_one(input, profile, cache))
			return false;
		if (!first && flags != profile->flags) {
			input->item = start;
			return refuse_feature(input, "a mix of kinds of instrumentation");
		}
		newest = MAX(newest, profile->version);
		while (input_left(input) && !*input_here(input))
			input->cursor.offset++;
	}
	profile->version = newest;
	return true;
}
