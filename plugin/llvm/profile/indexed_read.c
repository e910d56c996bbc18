// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/indexed_read.h"

#include "llvm/profile/fields.h"
#include "llvm/profile/format.h"

#include <inttypes.h>

/* Offsets in the file. Those that a version lacks are 0. */
struct header {
	uint64_t table, memory, binary_ids, temporal, vtables;
};

struct table {
	uint64_t bucket_count, item_count;
	struct input buckets;
};

static bool read_offset(struct input *input, bool present, uint64_t *offset)
{
	*offset = 0;
	if (present && !input_u64(input, offset, "the header"))
		return false;
	if (*offset > input->cursor.size)
		return input_fail(input,
				  "the header points to 0x%" PRIx64 ", past the end at 0x%zx",
				  *offset, input->cursor.size);
	return true;
}

static bool read_header(struct input *input, struct profile *profile, struct header *header)
{
	uint64_t hash_kind;

	profile->format = PROFILE_INDEXED;
	if (!input_skip(input, 8, "the header") ||
	    !read_version(input, profile, INDEXED_OLDEST, INDEXED_NEWEST) ||
	    !input_skip(input, 8, "the header") || !input_u64(input, &hash_kind, "the header"))
		return false;
	if (hash_kind)
		return input_fail(input, "names are hashed in an unknown way");
	return read_offset(input, true, &header->table) &&
	       read_offset(input, profile->version >= INDEXED_MEMORY, &header->memory) &&
	       read_offset(input, profile->version >= INDEXED_BINARY_IDS, &header->binary_ids) &&
	       read_offset(input, profile->version >= INDEXED_TEMPORAL, &header->temporal) &&
	       read_offset(input, profile->version >= INDEXED_VTABLES, &header->vtables);
}

/* The summary follows from the records, so we compute it when we need it. */
static bool skip_summary(struct input *input)
{
	uint64_t fields, cutoffs;
	struct input part;

	return input_u64(input, &fields, "the summary") &&
	       input_u64(input, &cutoffs, "the summary") &&
	       input_take(input, fields, 8, &part, "the summary") &&
	       input_take(input, cutoffs, 24, &part, "the summary");
}

static struct input input_at(struct input input, uint64_t offset)
{
	input.cursor.offset = offset;
	return input;
}

static bool read_table(struct input input, struct table *table)
{
	if (!input_u64(&input, &table->bucket_count, "the hash table"))
		return false;
	if (__builtin_popcountll(table->bucket_count) != 1)
		return input_fail(&input, "the number of buckets is not a power of two");
	return input_u64(&input, &table->item_count, "the hash table") &&
	       input_take(&input, table->bucket_count, 8, &table->buckets, "the hash table");
}

static uint64_t chain_offset(const struct table *table, uint64_t name_hash)
{
	uint64_t offset;

	memcpy(&offset, input_here(&table->buckets) + 8 * (name_hash & (table->bucket_count - 1)),
	       sizeof(offset));
	return offset;
}

/* Reads what follows a record's bitmap from version 14 on. */
static bool read_uniformity(struct input *data, uint64_t bitmap_size)
{
	uint64_t size;

	return input_skip_padding(data, bitmap_size, "the bitmap of a record") &&
	       input_u64(data, &size, "a record") &&
	       (!size || refuse_feature(data, FEATURE_UNIFORMITY));
}

static bool read_record(struct input *data, struct profile *profile,
			const struct profile_name *name)
{
	bool is_packed = profile->version >= INDEXED_UNIFORMITY;
	size_t stride = is_packed ? 1 : 8;
	uint64_t hash, count, bitmap_size = 0;
	struct profile_record *record;
	struct input counters, bitmap;

	if (!input_u64(data, &hash, "a record") || !input_u64(data, &count, "a record"))
		return false;
	if (!count)
		return input_fail(data, "%s has no counters", name->text);
	if (!input_take(data, count, 8, &counters, "the counters of a record") ||
	    (profile->version >= INDEXED_BITMAPS && !input_u64(data, &bitmap_size, "a record")) ||
	    !input_take(data, bitmap_size, stride, &bitmap, "the bitmap of a record") ||
	    (is_packed && !read_uniformity(data, bitmap_size)))
		return false;
	record = profile_add(profile, name, hash, count, bitmap_size);
	memcpy(record->counters, input_here(&counters), input_left(&counters));
	for (size_t i = 0; i < bitmap_size; i++)
		record->bitmap[i] = input_here(&bitmap)[stride * i];
	return read_values(data, record);
}

static bool read_item(struct input *input, struct profile *profile, const struct table *table,
		      size_t chain)
{
	uint64_t name_hash, name_size, data_size;
	const struct profile_name *name;
	struct input text, data;

	if (!input_u64(input, &name_hash, "a record"))
		return false;
	/* LLVM finds a function through the table, and would take a misplaced one for not run. */
	if (chain_offset(table, name_hash) != chain)
		return input_fail(input, "the hash table does not lead to this function");
	if (!input_u64(input, &name_size, "a record") ||
	    !input_u64(input, &data_size, "a record") ||
	    !input_take(input, name_size, 1, &text, "a function name") ||
	    !input_take(input, data_size, 1, &data, "a record"))
		return false;
	name = names_add(profile->names, (const char *)input_here(&text), name_size);
	if (name->hash != name_hash || !name_size || strlen(name->text) != name_size)
		return input_fail(&text, "a function name is empty or does not match its hash");
	do {
		if (!read_record(&data, profile, name))
			return false;
	} while (input_left(&data));
	return true;
}

static bool read_chains(struct input *input, struct profile *profile, const struct table *table)
{
	for (uint64_t left = table->item_count; left;) {
		size_t chain = input->cursor.offset;
		uint16_t length;

		if (!input_read(input, &length, sizeof(length), "the records"))
			return false;
		if (!length || length > left)
			return input_fail(input, "the records do not add up to the table's total");
		for (left -= length; length; length--)
			if (!read_item(input, profile, table, chain))
				return false;
	}
	return true;
}

static bool read_id_section(struct input input, struct profile *profile)
{
	struct input ids;
	uint64_t size;

	return input_u64(&input, &size, "the binary ids") &&
	       input_take(&input, size, 1, &ids, "the binary ids") &&
	       read_binary_ids(&ids, profile, true);
}

/* Between the chains and the table there is padding and, at most, our binary ids. */
static bool read_gap(struct input *input, struct profile *profile)
{
	uint64_t mark;

	if (input_left(input) < sizeof(mark))
		return true;
	if (!input_skip_padding(input, input->cursor.offset, "the records") ||
	    !input_u64(input, &mark, "the records"))
		return false;
	if (mark != INDEXED_IDS_MARK)
		return input_fail(input, "there are more records than the table's total");
	return read_id_section(*input, profile);
}

static bool check_no_vtables(struct input input)
{
	uint64_t size;

	return input_u64(&input, &size, "the names of virtual tables") &&
	       (!size || refuse_feature(&input, FEATURE_VTABLES));
}

bool read_indexed(struct input *input, struct profile *profile)
{
	struct header header;
	struct input chains;
	struct table table;

	if (!read_header(input, profile, &header) || !skip_summary(input) ||
	    ((profile->flags & PROFILE_CONTEXT_SENSITIVE) && !skip_summary(input)))
		return false;
	if (header.table < input->cursor.offset)
		return input_fail(input, "the hash table overlaps the summary");
	if (!input_take(input, header.table - input->cursor.offset, 1, &chains, "the records") ||
	    !read_table(*input, &table) || !read_chains(&chains, profile, &table) ||
	    !read_gap(&chains, profile))
		return false;
	if (header.binary_ids && !read_id_section(input_at(*input, header.binary_ids), profile))
		return false;
	return !header.vtables || check_no_vtables(input_at(*input, header.vtables));
}
