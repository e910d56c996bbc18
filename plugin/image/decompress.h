/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DECOMPRESS_H
#define PTCOV_IMAGE_DECOMPRESS_H

#include "base/error.h"
#include "base/util.h"

/*
 * Decompresses the debug sections of ELF files in libdw's stead. Before elfutils 0.189 it cannot
 * read zstd, and it would inflate every section anew for each thread, needed or not.
 */
struct decompressor;

struct decompressor *decompressor_new(void);
void decompressor_free(struct decompressor *decompressor);
DEFINE_AUTO(decompressor, decompressor_free)

/*
 * Opens @path for libdw, or returns -1. If a section is compressed, the descriptor is that of a
 * copy in memory, which recent callers share. Safe from many threads.
 */
int decompressor_open(struct decompressor *decompressor, const char *path, GError **error);

#endif /* PTCOV_IMAGE_DECOMPRESS_H */
