// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/read.h"

#include "base/load.h"
#include "llvm/layout.h"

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
		block = input_block(input, "the function names");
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

static uint64_t magic_of(struct input input)
{
	uint64_t magic = 0;

	cursor_u64(&input.cursor, &magic);
	return magic;
}

static bool is_raw_magic(uint64_t magic)
{
	return magic == RAW_MAGIC_64 || magic == RAW_MAGIC_32;
}

bool profile_recognise(GBytes *bytes)
{
	struct input input = input_of("", bytes, "", NULL);
	uint64_t magic = magic_of(input);

	return magic == INDEXED_MAGIC || is_raw_magic(magic) ||
	       is_raw_magic(GUINT64_SWAP_LE_BE(magic)) || looks_like_text(input);
}

static bool read_any(struct input *input, struct profile *profile, struct name_cache *cache)
{
	uint64_t magic = magic_of(*input);

	if (!input_left(input))
		return fail(input->error, ERROR_EMPTY,
			    "%s: offset 0x0: the file is empty; a program that dies leaves such a "
			    "profile, so run it again or trace it",
			    input->path);
	if (magic == INDEXED_MAGIC)
		return read_indexed(input, profile);
	if (is_raw_magic(magic))
		return read_raw(input, profile, cache);
	if (is_raw_magic(GUINT64_SWAP_LE_BE(magic)))
		return refuse_feature(input, "a raw profile from a big-endian machine");
	if (looks_like_text(*input))
		return input_check_lines(input) && read_text(input, profile);
	input->remedy = "name a .profraw, .profdata or .proftext file";
	return input_fail(input, "not an LLVM instrumentation profile");
}

struct profile *profile_parse(const char *path, GBytes *bytes, struct name_cache *cache,
			      GError **error)
{
	struct input input =
		input_of(path, bytes,
			 "the profile is cut short or damaged, so copy or make it again", error);
	AUTO(profile) profile = profile_new();

	return read_any(&input, profile, cache) ? g_steal_pointer(&profile) : NULL;
}

struct profile *profile_load(const char *path, struct name_cache *cache, GError **error)
{
	g_autoptr(GBytes) bytes = load_file(path, error);

	return bytes ? profile_parse(path, bytes, cache, error) : NULL;
}
