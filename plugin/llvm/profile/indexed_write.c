// SPDX-License-Identifier: GPL-2.0-only
#include "base/append.h"
#include "llvm/profile/format.h"
#include "llvm/profile/summary.h"

#include <string.h>

#define TABLE_OFFSET_FIELD 32
#define BINARY_IDS_OFFSET_FIELD 48
#define VTABLES_OFFSET_FIELD 64

static void patch_u64(GString *out, size_t offset, uint64_t value)
{
	memcpy(out->str + offset, &value, sizeof(value));
}

/* Fills in the length field at @offset with the number of bytes that follow @start. */
static void patch_length(GString *out, size_t offset, size_t start)
{
	patch_u64(out, offset, out->len - start);
}

static void write_header(GString *out, const struct profile *profile)
{
	static const unsigned int adds_an_offset[] = { INDEXED_MEMORY, INDEXED_BINARY_IDS,
						       INDEXED_TEMPORAL, INDEXED_VTABLES };

	append_u64(out, INDEXED_MAGIC);
	append_u64(out, profile->version | profile->flags);
	append_u64(out, 0); /* unused */
	append_u64(out, 0); /* names are hashed with MD5 */
	append_u64(out, 0); /* the table's offset */
	for (size_t i = 0; i < G_N_ELEMENTS(adds_an_offset); i++)
		if (profile->version >= adds_an_offset[i])
			append_u64(out, 0);
}

static void write_summary(GString *out, const struct profile *profile, bool contextual)
{
	struct profile_summary summary;

	profile_summarise(profile, contextual, &summary);
	append_u64(out, SUMMARY_FIELDS);
	append_u64(out, SUMMARY_CUTOFFS);
	append_bytes(out, &summary, sizeof(summary));
}

/* @first is the index of the kind's first value. Returns the index after its last. */
static size_t write_value_kind(GString *block, const struct profile_record *record, uint32_t kind,
			       size_t first)
{
	size_t end = first;

	append_u32(block, kind);
	append_u32(block, record->site_counts[kind]);
	for (uint32_t site = 0; site < record->site_counts[kind]; site++) {
		size_t size = profile_record_site_size(record, end, kind, site);

		g_string_append_c(block, (char)size);
		end += size;
	}
	append_padding(block, 8);
	for (size_t i = first; i < end; i++) {
		append_u64(block, g_array_index(record->values, struct profile_value, i).value);
		append_u64(block, g_array_index(record->values, struct profile_value, i).count);
	}
	return end;
}

static void write_values(GString *out, const struct profile_record *record)
{
	g_autoptr(GString) block = g_string_new(NULL);
	uint32_t kinds = 0;
	size_t next = 0;

	for (uint32_t kind = 0; kind < VALUE_KINDS; kind++) {
		if (record->site_counts[kind]) {
			next = write_value_kind(block, record, kind, next);
			kinds++;
		}
	}
	append_u32(out, 2 * sizeof(uint32_t) + block->len);
	append_u32(out, kinds);
	append_bytes(out, block->str, block->len);
}

static void write_record(GString *out, const struct profile_record *record, unsigned int version)
{
	append_u64(out, record->hash);
	append_u64(out, record->counter_count);
	append_bytes(out, record->counters, record->counter_count * sizeof(uint64_t));
	if (version >= INDEXED_UNIFORMITY) {
		append_u64(out, record->bitmap_size);
		append_bytes(out, record->bitmap, record->bitmap_size);
		append_bytes(out, &(uint64_t){ 0 }, -record->bitmap_size % 8);
		append_u64(out, 0); /* no uniformity bits */
	} else if (version >= INDEXED_BITMAPS) {
		append_u64(out, record->bitmap_size);
		for (size_t i = 0; i < record->bitmap_size; i++)
			append_u64(out, record->bitmap[i]);
	}
	write_values(out, record);
}

/* Writes the name of record @first and all the records that have it. */
static void write_item(GString *out, const struct profile *profile, size_t first)
{
	const struct profile_record *record = profile->records->pdata[first];
	size_t end = profile_name_end(profile, first), length_field, start;

	append_u64(out, record->name->hash);
	append_u64(out, strlen(record->name->text));
	length_field = out->len;
	append_u64(out, 0);
	g_string_append(out, record->name->text);
	start = out->len;
	for (size_t i = first; i < end; i++)
		write_record(out, profile->records->pdata[i], profile->version);
	patch_length(out, length_field, start);
}

/* The hash table. An item is the first record of a name, by its index plus one; 0 ends a chain. */
struct table {
	uint64_t bucket_count, item_count;
	uint64_t *buckets; /* the first item and, once the chain is written, its offset */
	uint32_t *next;	   /* by record */
};

static void table_fill(struct table *table, const struct profile *profile)
{
	size_t count = profile->records->len;

	table->item_count = 0;
	table->bucket_count = 1ULL << g_bit_storage(count + count / 3);
	table->buckets = g_new0(uint64_t, table->bucket_count);
	table->next = g_new(uint32_t, count);
	for (size_t i = 0; i < count; i = profile_name_end(profile, i)) {
		const struct profile_record *record = profile->records->pdata[i];
		uint64_t *bucket = &table->buckets[record->name->hash & (table->bucket_count - 1)];

		table->next[i] = *bucket;
		*bucket = i + 1;
		table->item_count++;
	}
}

static void write_chains(GString *out, const struct profile *profile, struct table *table)
{
	for (size_t i = 0; i < table->bucket_count; i++) {
		uint32_t head = table->buckets[i];
		uint16_t length = 0;

		if (!head)
			continue;
		table->buckets[i] = out->len;
		for (uint32_t item = head; item; item = table->next[item - 1])
			length++;
		append_u16(out, length);
		for (uint32_t item = head; item; item = table->next[item - 1])
			write_item(out, profile, item - 1);
	}
	append_padding(out, 8);
}

static void write_binary_ids(GString *out, const GPtrArray *ids)
{
	size_t length_field = out->len;

	append_u64(out, 0);
	for (size_t i = 0; i < ids->len; i++) {
		size_t size;
		const void *bytes = g_bytes_get_data(ids->pdata[i], &size);

		append_u64(out, size);
		append_bytes(out, bytes, size);
		append_padding(out, 8);
	}
	patch_length(out, length_field, length_field + sizeof(uint64_t));
}

GString *profile_write_indexed(const struct profile *profile)
{
	GString *out = g_string_new(NULL);
	struct table table;

	write_header(out, profile);
	write_summary(out, profile, false);
	if (profile->flags & PROFILE_CONTEXT_SENSITIVE)
		write_summary(out, profile, true);

	table_fill(&table, profile);
	write_chains(out, profile, &table);
	/* LLVM never looks between the chains and the table. */
	if (profile->version < INDEXED_BINARY_IDS && profile->binary_ids->len) {
		append_u64(out, INDEXED_IDS_MARK);
		write_binary_ids(out, profile->binary_ids);
	}
	patch_u64(out, TABLE_OFFSET_FIELD, out->len);
	append_u64(out, table.bucket_count);
	append_u64(out, table.item_count);
	append_bytes(out, table.buckets, table.bucket_count * sizeof(uint64_t));
	g_free(table.buckets);
	g_free(table.next);

	if (profile->version >= INDEXED_BINARY_IDS) {
		patch_u64(out, BINARY_IDS_OFFSET_FIELD, out->len);
		write_binary_ids(out, profile->binary_ids);
	}
	if (profile->version >= INDEXED_VTABLES) {
		patch_u64(out, VTABLES_OFFSET_FIELD, out->len);
		append_u64(out, 0);
	}
	return out;
}
