/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_LLVM_H
#define PTCOV_LLVM_LLVM_H

#include "source/coverage.h"

/* The contents of the two files that llvm-cov reads. Write the profile last. */
struct llvm_files {
	GString *mapping; /* PREFIX.covmap */
	GString *profile; /* PREFIX.profdata */
};

void llvm_files_build(struct llvm_files *files, const struct ptcov_coverage *coverage);
void llvm_files_clear(struct llvm_files *files);

/* The same profile in LLVM's text format. */
GString *llvm_profile_text(const struct ptcov_coverage *coverage);

#endif /* PTCOV_LLVM_LLVM_H */
