/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_READ_H
#define PTCOV_LLVM_READ_H

#include "llvm/input.h"
#include "llvm/profile.h"

/* The names of the last raw profile: runs of one binary need not inflate and hash them again. */
struct name_cache {
	GBytes *section;
	GHashTable *names;
};

void name_cache_clear(struct name_cache *cache);

/* Whether @bytes start like an LLVM profile: indexed, raw or text. */
bool profile_recognise(GBytes *bytes);

/* Reads a profile of any format. @cache may be NULL. An empty file fails with ERROR_EMPTY. */
struct profile *profile_parse(const char *path, GBytes *bytes, struct name_cache *cache,
			      GError **error);
struct profile *profile_load(const char *path, struct name_cache *cache, GError **error);

/* The readers of each format, which start at the magic number. */
bool read_indexed(struct input *input, struct profile *profile);
bool read_raw(struct input *input, struct profile *profile, struct name_cache *cache);
bool read_text(struct input *input, struct profile *profile);
bool looks_like_text(struct input input);

/* The parts that formats share. */
bool read_version(struct input *input, struct profile *profile, unsigned int oldest,
		  unsigned int newest);
bool read_binary_ids(struct input *input, struct profile *profile, bool padded);
bool read_names(struct input *input, GHashTable *names);
bool read_values(struct input *input, struct profile_record *record);

/* Reports that the profile holds @feature, which we would lose, and returns false. */
bool refuse_feature(const struct input *input, const char *feature);

#define FEATURE_VTABLES "a profile of virtual tables"
#define FEATURE_TEMPORAL "a temporal profile"

#endif /* PTCOV_LLVM_READ_H */
