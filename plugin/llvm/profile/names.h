/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_NAMES_H
#define PTCOV_LLVM_PROFILE_NAMES_H

#include <glib.h>
#include <stdint.h>

/* LLVM's files refer to a function by the hash of its name. */
struct profile_name {
	uint64_t hash;
	char text[];
};

/* The first eight bytes of the MD5 digest. */
uint64_t llvm_hash(const void *data, size_t size);

/* A set of struct profile_name, which it owns. */
GHashTable *names_new(void);
const struct profile_name *names_add(GHashTable *names, const char *text, size_t length);
/* The same for a name from another set, whose hash is known. */
const struct profile_name *names_copy(GHashTable *names, const struct profile_name *name);
const struct profile_name *names_find(GHashTable *names, uint64_t hash);

/* @name without the "FILE:" that LLVM puts before a static function's. */
const char *name_without_file(const char *name);

#endif /* PTCOV_LLVM_PROFILE_NAMES_H */
