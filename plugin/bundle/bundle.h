/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BUNDLE_BUNDLE_H
#define PTCOV_BUNDLE_BUNDLE_H

#include "base/output.h"
#include "counts/counts.h"
#include "image/store.h"

/*
 * Packs the recording or counts file at @path with the images of @counts, which came from it, and
 * their debug files, into @out, and commits that. What is not found is left out with a warning. A
 * pipe, a folder or the parts of a --switch-output recording are packed as @counts.
 */
bool bundle_pack(const char *path, const struct ptcov_counts *counts, struct image_store *store,
		 const struct warning_sink *warnings, struct output_stream *out, GError **error);

/* Whether @path is a regular file that begins like a bundle, with zstd's magic. */
bool bundle_recognise(const char *path);

/*
 * Unpacks a bundle into @folder, which must be empty, and makes @store, if any, look there. Returns
 * the path of the recording or counts file in it; free it with g_free().
 */
char *bundle_open(const char *path, const char *folder, struct image_store *store, GError **error);

#endif /* PTCOV_BUNDLE_BUNDLE_H */
