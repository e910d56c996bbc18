// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/read.h"

#include "base/load.h"
#include "llvm/profile/fields.h"
#include "llvm/profile/format.h"
#include "llvm/profile/indexed_read.h"
#include "llvm/profile/text_read.h"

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
