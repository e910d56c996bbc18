// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/fields.h"

#include "llvm/profile/format.h"

#include <zlib.h>

#define BLOCK_SIZE_MAX (1U << 30)
#define DEFLATE_RATIO_MAX 1032

#define KNOWN_FLAGS                                                                                \
	(PROFILE_LOOP_ENTRIES | PROFILE_IR | PROFILE_CONTEXT_SENSITIVE | PROFILE_ENTRY_FIRST |     \
	 PROFILE_BYTE_COUNTERS | PROFILE_ENTRY_ONLY)

bool refuse_feature(const struct input *input, const char *feature)
{
	return fail(input->error, ERROR_UNSUPPORTED,
		    "%s: offset 0x%zx: holds %s, which is not supported; use llvm-profdata for it",
		    input->path, input->item, feature);
}

static bool check_flags(const struct input *input, uint64_t flags)
{
	if (flags & PROFILE_MEMORY)
		return refuse_feature(input, "a memory profile");
	if (flags & PROFILE_TEMPORAL)
		return refuse_feature(input, FEATURE_TEMPORAL);
	if (flags & PROFILE_CORRELATED)
		return refuse_feature(input, "counters whose names are in debug information");
	if (flags & ~KNOWN_FLAGS)
		return refuse_feature(input, "an unknown flag");
	return true;
}

bool read_version(struct input *input, struct profile *profile, unsigned int oldest,
		  unsigned int newest)
{
	uint64_t field;

	if (!input_u64(input, &field, "the header"))
		return false;
	profile->version = field & ~PROFILE_FLAGS;
	profile->flags = field & PROFILE_FLAGS;
	if (profile->version < oldest || profile->version > newest)
		return fail(
			input->error, ERROR_UNSUPPORTED,
			"%s: offset 0x%zx: %s profile version %u is unknown (%u to %u are read); "
			"convert it with the matching 'llvm-profdata merge --text'",
			input->path, input->item,
			profile->format == PROFILE_INDEXED ? "indexed" : "raw", profile->version,
			oldest, newest);
	return check_flags(input, profile->flags);
}

bool read_binary_ids(struct input *input, struct profile *profile, bool padded)
{
	while (input_left(input)) {
		struct input id;
		uint64_t size;

		if (!input_u64(input, &size, "a binary id"))
			return false;
		if (!size)
			return input_fail(input, "a binary id is empty");
		if (!input_take(input, size, 1, &id, "a binary id") ||
		    (padded && !input_skip_padding(input, size, "a binary id")))
			return false;
		g_ptr_array_add(profile->binary_ids, g_bytes_new(input_here(&id), size));
	}
	return true;
}

static GBytes *inflate_block(const struct input *stored, uint64_t size, const char *what)
{
	g_autofree uint8_t *bytes = NULL;
	uLongf inflated = size;

	if (size > BLOCK_SIZE_MAX || size / DEFLATE_RATIO_MAX > input_left(stored)) {
		input_fail(stored, "%s would take an impossible size once inflated", what);
		return NULL;
	}
	bytes = g_malloc(size + 1);
	if (uncompress(bytes, &inflated, input_here(stored), input_left(stored)) != Z_OK ||
	    inflated != size) {
		input_fail(stored, "%s cannot be inflated", what);
		return NULL;
	}
	return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

GBytes *read_compressed(struct input *input, const char *what)
{
	uint64_t size, compressed;
	struct input stored;

	if (!input_uleb(input, &size, what) || !input_uleb(input, &compressed, what) ||
	    !input_take(input, compressed ?: size, 1, &stored, what))
		return NULL;
	if (compressed)
		return inflate_block(&stored, size, what);
	return g_bytes_new_static(input_here(&stored), size);
}

static void split_names(const char *text, size_t size, GHashTable *names)
{
	for (const char *end = text + size, *stop; text < end; text = stop + 1) {
		stop = memchr(text, NAME_SEPARATOR, end - text) ?: end;
		if (stop > text)
			names_add(names, text, stop - text);
	}
}

bool read_names(struct input *input, GHashTable *names)
{
	while (input_left(input)) {
		g_autoptr(GBytes) block = NULL;
		const char *text;
		size_t size;

		/* The linker may pad the blocks of translation units. */
		if (!*input_here(input)) {
			input->cursor.offset++;
			continue;
		}
		block = read_compressed(input, "the function names");
		if (!block)
			return false;
		text = g_bytes_get_data(block, &size) ?: "";
		if (memchr(text, 0, size))
			return input_fail(input, "a function name holds a NUL");
		split_names(text, size, names);
	}
	return true;
}

static bool read_value_sites(struct input *input, struct profile_record *record, uint32_t kind)
{
	uint32_t count;
	struct input sizes;

	if (!input_u32(input, &count, "a value profile") ||
	    !input_take(input, count, 1, &sizes, "a value profile") ||
	    !input_skip_padding(input, count, "a value profile"))
		return false;
	record->site_counts[kind] = count;
	for (uint32_t site = 0; site < count; site++) {
		for (size_t left = input_here(&sizes)[site]; left; left--) {
			struct profile_value value = { .kind = kind, .site = site };

			if (!input_u64(input, &value.value, "a value profile") ||
			    !input_u64(input, &value.count, "a value profile"))
				return false;
			profile_record_add_value(record, &value);
		}
	}
	return true;
}

bool read_values(struct input *input, struct profile_record *record)
{
	uint32_t size, kinds, kind, lowest = 0;
	struct input block;

	if (!input_u32(input, &size, "a value profile"))
		return false;
	if (size < 8 || size % 8)
		return input_fail(input, "a value profile has the impossible size %u", size);
	if (!input_take(input, size - sizeof(size), 1, &block, "a value profile") ||
	    !input_u32(&block, &kinds, "a value profile"))
		return false;
	for (; kinds; kinds--, lowest = kind + 1) {
		if (!input_u32(&block, &kind, "a value profile"))
			return false;
		if (kind == VALUE_VTABLE)
			return refuse_feature(&block, FEATURE_VTABLES);
		if (kind < lowest || kind >= VALUE_KINDS)
			return input_fail(&block, "value kind %u is unknown or out of order", kind);
		if (!read_value_sites(&block, record, kind))
			return false;
	}
	return !input_left(&block) ||
	       input_fail(&block, "a value profile is longer than its values");
}
