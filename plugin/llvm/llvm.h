/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_LLVM_H
#define PTCOV_LLVM_LLVM_H

#include "coverage/coverage.h"
#include "llvm/rebuild/rebuild.h"

/*
 * Makes the files that llvm-cov reads, without linking LLVM. Coverage goes in. A coverage mapping,
 * which ties counters to source, and a profile, which holds their values, come out. The formats
 * are in mapping/ and profile/; rebuild/ adds the counters of binaries that were instrumented.
 */

/* The contents of the two files that llvm-cov reads. Write the profile last. */
struct llvm_files {
	GString *mapping;    /* PREFIX.covmap */
	GString *profile;    /* PREFIX.profdata */
	char **instrumented; /* binaries that can stand in for the mapping; NULL if none */
};

/*
 * With a @trace, the profile also gets the counters of each traced binary that has a coverage
 * mapping of its own, as the binary would have written them. @coverage may then be empty.
 */
void llvm_files_build(struct llvm_files *files, const struct ptcov_coverage *coverage,
		      const struct llvm_trace *trace);

void llvm_files_clear(struct llvm_files *files);

/* The profile of the mapping, in LLVM's text format. */
GString *llvm_profile_text(const struct ptcov_coverage *coverage);

#endif /* PTCOV_LLVM_LLVM_H */
