/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_SIDECAR_H
#define PTCOV_LLVM_MAPPING_SIDECAR_H

#include "coverage/coverage.h"
#include "llvm/profile/profile.h"

/*
 * Adds a record for each function of @coverage to @profile, which must be empty, and returns the
 * ELF object that maps their counters to source lines. Names, hashes and the order of counters do
 * not depend on the counts, so the profiles of two runs add up.
 */
GString *sidecar_build(const struct ptcov_coverage *coverage, struct profile *profile);

struct object_section {
	const char *name;
	const GString *content;
};

/* A relocatable ELF object that holds nothing but @sections, each aligned to 8 bytes. */
GString *object_write(const struct object_section *sections, size_t count);

#endif /* PTCOV_LLVM_MAPPING_SIDECAR_H */
