/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_FIELDS_H
#define PTCOV_LLVM_PROFILE_FIELDS_H

#include "base/input.h"
#include "llvm/profile/profile.h"

/* Readers of the parts that several of LLVM's formats have in common. */

bool read_version(struct input *input, struct profile *profile, unsigned int oldest,
		  unsigned int newest);
bool read_binary_ids(struct input *input, struct profile *profile, bool padded);
bool read_names(struct input *input, GHashTable *names);
bool read_values(struct input *input, struct profile_record *record);

/* Reads a block that may be compressed: its size, its compressed size or 0, and its bytes. */
GBytes *read_compressed(struct input *input, const char *what);

/* Reports that the profile holds @feature, which we would lose, and returns false. */
bool refuse_feature(const struct input *input, const char *feature);

#define FEATURE_VTABLES "a profile of virtual tables"
#define FEATURE_UNIFORMITY "a uniformity profile of GPU code"
#define FEATURE_TEMPORAL "a temporal profile"

#endif /* PTCOV_LLVM_PROFILE_FIELDS_H */
