/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_DESCRIBE_H
#define PTCOV_LLVM_PROFILE_DESCRIBE_H

#include "base/error.h"

/* Appends printable lines: the format, the kind of instrumentation and the totals. */
bool profile_describe(const char *path, GString *out, GError **error);

struct show_options {
	const char *function; /* only those whose names contain this; NULL for all */
	bool cutoffs;	      /* how many counters make up each share of the total */
};

/* The same after every function's counters, laid out as llvm-profdata lays them out. */
bool profile_show(const char *path, const struct show_options *options, GString *out,
		  GError **error);

#endif /* PTCOV_LLVM_PROFILE_DESCRIBE_H */
