/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_READ_H
#define PTCOV_LLVM_PROFILE_READ_H

#include "llvm/profile/raw.h"

/* Whether @bytes start like an LLVM profile: indexed, raw or text. */
bool profile_recognise(GBytes *bytes);

/* Reads a profile of any format. @cache may be NULL. An empty file fails with ERROR_EMPTY. */
struct profile *profile_parse(const char *path, GBytes *bytes, struct name_cache *cache,
			      GError **error);
struct profile *profile_load(const char *path, struct name_cache *cache, GError **error);

#endif /* PTCOV_LLVM_PROFILE_READ_H */
