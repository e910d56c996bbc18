/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMPORT_LLVM_H
#define PTCOV_IMPORT_LLVM_H

#include "import/options.h"
#include "llvm/profile/sum.h"

/* Adds what llvm-cov would show for the instrumented binary @bytes and the profiles in @sum. */
bool import_instrumented(const struct import *import, const char *path, GBytes *bytes,
			 struct profile_sum *sum, GError **error);

#endif /* PTCOV_IMPORT_LLVM_H */
