/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_IMPORT_H
#define PTCOV_LLVM_IMPORT_H

#include "counts/counts.h"
#include "llvm/merge.h"

/* Where imported coverage goes. */
struct import {
	struct ptcov_counts *counts;
	const char *label;     /* NULL for none or, from a tracefile, for its test names */
	const char *directory; /* what relative source paths start from; NULL keeps them relative */
	const struct warning_sink *warnings;
};

/* Adds what llvm-cov would show for the instrumented binary @bytes and the profiles in @sum. */
bool import_instrumented(const struct import *import, const char *path, GBytes *bytes,
			 struct profile_sum *sum, GError **error);

/* Adds an lcov tracefile. */
bool import_tracefile(const struct import *import, const char *path, GBytes *bytes, GError **error);

/* @paths are tracefiles up to a binary, and its profiles after it. */
bool import_files(const struct import *import, char **paths, GError **error);

/* @name without the "FILE:" that LLVM puts before a static function's. */
const char *import_function_name(const char *name);

#endif /* PTCOV_LLVM_IMPORT_H */
