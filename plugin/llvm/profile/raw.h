/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_RAW_H
#define PTCOV_LLVM_PROFILE_RAW_H

#include "base/input.h"
#include "llvm/profile/profile.h"

/* Versions of the raw format, by what each one added. */
enum raw_version {
	RAW_OLDEST = 7,
	RAW_RELATIVE = 8, /* a record finds its counters relative to itself */
	RAW_BITMAPS = 9,
	RAW_VTABLES = 10,
	RAW_UNIFORMITY = 11, /* a second set of counters, which only GPU code has */
	RAW_NEWEST = RAW_UNIFORMITY,
};

/* A function's record, in a raw profile and in the binary that writes it. */
struct raw_record {
	uint64_t name_hash, hash;
	uint64_t counters, bitmap, function; /* pointers */
	uint32_t counter_count, bitmap_size;
	uint16_t site_counts[VALUE_VTABLE + 1];
};

size_t raw_record_size(unsigned int version, size_t pointer_size);

/* Decodes raw_record_size() bytes. */
void raw_record_decode(struct raw_record *record, const uint8_t *bytes, unsigned int version,
		       size_t pointer_size);

/* Pointers wrap around in the arithmetic of the profiled program. */
static inline uint64_t raw_pointer(uint64_t value, size_t pointer_size)
{
	return pointer_size == sizeof(uint32_t) ? (uint32_t)value : value;
}

/* The names of the last raw profile: runs of one binary need not inflate and hash them again. */
struct name_cache {
	GBytes *section;
	GHashTable *names;
};

void name_cache_clear(struct name_cache *cache);

/* Reads a .profraw file from its magic number on. @cache may be NULL. */
bool read_raw(struct input *input, struct profile *profile, struct name_cache *cache);

#endif /* PTCOV_LLVM_PROFILE_RAW_H */
