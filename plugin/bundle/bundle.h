/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BUNDLE_BUNDLE_H
#define PTCOV_BUNDLE_BUNDLE_H

#include "base/output.h"
#include "counts/counts.h"
#include "image/store.h"

/*
 * A bundle is a compressed tar file that holds a recording or a counts file with the binaries and
 * debug files that it needs, so that it can be read on another machine.
 */

/*
 * Packs the recording or counts file at @path with the images of @counts, which came from it, and
 * their debug files, into @out, and commits that. What is not found is left out with a warning. A
 * pipe, a folder or the parts of a --switch-output recording are packed as @counts.
 */
bool bundle_pack(const char *path, const struct ptcov_counts *counts, struct image_store *store,
		 const struct warning_sink *warnings, struct output_stream *out, GError **error);

/* Reads any number of bundles, and keeps one copy of each binary in them until it is freed. */
struct bundle_reader;

/* Borrows @store, which will find the bundles' binaries. */
struct bundle_reader *bundle_reader_new(struct image_store *store);
void bundle_reader_free(struct bundle_reader *reader);
DEFINE_AUTO(bundle_reader, bundle_reader_free)

/*
 * Returns the path of the recording or counts file in the bundle at @path, such as
 * "run.tar.zst/perf.data". base/file.h can open that until the next bundle is read.
 */
const char *bundle_reader_unpack(struct bundle_reader *reader, const char *path, GError **error);

/* The same if @path begins like a bundle, with zstd's magic number. Otherwise it returns @path. */
const char *bundle_reader_open(struct bundle_reader *reader, const char *path, GError **error);

#endif /* PTCOV_BUNDLE_BUNDLE_H */
