/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_FILE_H
#define PTCOV_BASE_FILE_H

#include "base/error.h"

/* Opens a regular file to read, without waiting on a FIFO or a device. Returns -1 on failure. */
int file_open_regular(const char *path, GError **error);

/* Maps the open file @fd, which errors call @name. */
GBytes *file_map_fd(int fd, const char *name, GError **error);

/* Maps a regular file. */
GBytes *file_map(const char *path, GError **error);

struct output_file {
	const char *path;
	const GString *content;
};

/*
 * Writes all of @files aside and only then moves them into place, in order, so that a failure
 * leaves the earlier versions whole. A path that names a device or a FIFO is written directly.
 */
bool file_replace_all(const struct output_file *files, size_t count, GError **error);

bool file_replace(const char *path, const GString *content, GError **error);

/* Whether both paths exist and name one file: the test that keeps an output off an input. */
bool file_is_same(const char *a, const char *b);

#endif /* PTCOV_BASE_FILE_H */
