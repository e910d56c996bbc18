/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The text that `ptcov-perf info` prints. A path goes in, and lines are appended to the caller's
 * string. For a recording that takes one pass over its records and packets, and needs no binary.
 */
#ifndef PTCOV_INFO_INFO_H
#define PTCOV_INFO_INFO_H

#include "image/store.h"

struct info_options {
	struct image_store *store;
	const struct warning_sink *warnings;
	bool all_blocks; /* list every PSB block, not only each queue's first few */
};

/* Appends printable lines on the recording, counts file or LLVM profile at @path. */
bool info_describe(const char *path, const struct info_options *options, GString *out,
		   GError **error);

#endif /* PTCOV_INFO_INFO_H */
