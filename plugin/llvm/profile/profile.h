/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_PROFILE_H
#define PTCOV_LLVM_PROFILE_PROFILE_H

#include "base/error.h"
#include "base/util.h"
#include "llvm/profile/names.h"

/*
 * LLVM's instrumentation profiles: for each function, a name, a hash and the values of its
 * counters. read.h turns a raw, indexed or text file into a struct profile, which the caller then
 * owns. sum.h adds profiles up, and the writers at the end of this header turn one into a file's
 * contents.
 */

/* As the first counter, the two values above this one mark a function as warm or as hot. */
#define PROFILE_COUNT_MAX (UINT64_MAX - 2)

/* The top half of the version field of raw and indexed profiles. */
#define PROFILE_FLAGS (0xffffffffULL << 32)
#define PROFILE_LOOP_ENTRIES (1ULL << 55)
#define PROFILE_IR (1ULL << 56)
#define PROFILE_CONTEXT_SENSITIVE (1ULL << 57)
#define PROFILE_ENTRY_FIRST (1ULL << 58)
#define PROFILE_CORRELATED (1ULL << 59)
#define PROFILE_BYTE_COUNTERS (1ULL << 60)
#define PROFILE_ENTRY_ONLY (1ULL << 61)
#define PROFILE_MEMORY (1ULL << 62)
#define PROFILE_TEMPORAL (1ULL << 63)

/* LLVM takes a function's hash that differs in this bit for another's, and reports no mismatch. */
#define HASH_CONTEXTUAL (1ULL << 60)

enum profile_format {
	PROFILE_INDEXED,
	PROFILE_RAW_64,
	PROFILE_RAW_32,
	PROFILE_TEXT,
};

/* Versions of the indexed format, by what each one added. */
enum indexed_version {
	INDEXED_OLDEST = 7,
	INDEXED_MEMORY = 8,
	INDEXED_BINARY_IDS = 9,
	INDEXED_TEMPORAL = 10,
	INDEXED_BITMAPS = 11,
	INDEXED_VTABLES = 12,	 /* the bits of an MC/DC bitmap change their meaning too */
	INDEXED_NEW_HASH = 13,	 /* tells clang to compute function hashes in another way */
	INDEXED_UNIFORMITY = 14, /* bits for GPU code; a bitmap byte no longer takes 8 bytes */
	INDEXED_NEWEST = INDEXED_UNIFORMITY,
};

enum value_kind {
	VALUE_CALL_TARGET, /* the hash of a function's name, or 0 */
	VALUE_MEMORY_SIZE,
	VALUE_KINDS,
	VALUE_VTABLE = VALUE_KINDS, /* refused */
};

/* The indexed format counts the values of a site in one byte. */
#define SITE_VALUES_MAX 255

/* How often an instrumented site saw one value. */
struct profile_value {
	uint32_t kind, site;
	uint64_t value, count;
};

/* The counts of one build of one function. */
struct profile_record {
	const struct profile_name *name;
	uint64_t hash; /* of the function's structure, so of what the counters mean */
	uint32_t site_counts[VALUE_KINDS];
	GArray *values; /* struct profile_value by kind and site, or NULL */
	size_t bitmap_size;
	uint8_t *bitmap; /* MC/DC test vectors */
	size_t counter_count;
	uint64_t counters[];
};

/* An instrumentation profile, whichever format it comes from or goes to. */
struct profile {
	enum profile_format format;
	/* Of @format. In a profile that was not read from a file, the indexed one to write. */
	unsigned int version;
	uint64_t flags;
	GPtrArray *records;    /* struct profile_record; a raw or text file can repeat a function */
	GHashTable *names;     /* of the records and the call targets */
	GPtrArray *binary_ids; /* GBytes */
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_AUTO(profile, profile_free)

/* Appends a record whose counters and bitmap are zero. @name belongs to @profile->names. */
struct profile_record *profile_add(struct profile *profile, const struct profile_name *name,
				   uint64_t hash, size_t counter_count, size_t bitmap_size);

void profile_record_add_value(struct profile_record *record, const struct profile_value *value);

/* How many values @site has. They start at index @first, where those of the site before end. */
size_t profile_record_site_size(const struct profile_record *record, size_t first, uint32_t kind,
				uint32_t site);

/* Whether the record is of the context-sensitive part of an IR-level profile. */
bool profile_record_is_contextual(const struct profile *profile,
				  const struct profile_record *record);

/* Whether the record only says "warm" or "hot". */
static inline bool profile_record_is_marker(const struct profile_record *record)
{
	return record->counters[0] > PROFILE_COUNT_MAX;
}

bool profile_has_bitmaps(const struct profile *profile);

/* Puts the records in the order that the writers need: by name, then hash. */
void profile_sort(struct profile *profile);

/* The index after the last record that shares the name of record @first, in a sorted profile. */
size_t profile_name_end(const struct profile *profile, size_t first);

/* The writers take a sorted profile that holds each name and hash once. */
GString *profile_write_indexed(const struct profile *profile);
GString *profile_write_text(const struct profile *profile);

/* Whether a reader of the text format takes @name for a name, and the same one. */
bool profile_name_fits_text(const char *name);

#endif /* PTCOV_LLVM_PROFILE_PROFILE_H */
