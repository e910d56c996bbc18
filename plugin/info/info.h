/* SPDX-License-Identifier: GPL-2.0-only */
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
