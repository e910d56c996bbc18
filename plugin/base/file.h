/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_FILE_H
#define PTCOV_BASE_FILE_H

#include "base/error.h"

#include <stdint.h>

/* Input files. Whatever is opened here is safe from being overwritten: see output_guard.h. */

/* Opens a regular file to read, without waiting on a FIFO or a device. Returns -1 on failure. */
int file_open_regular(const char *path, GError **error);

/* Maps the open file @fd, which errors call @name. */
GBytes *file_map_fd(int fd, const char *name, GError **error);

/* Maps a regular file. */
GBytes *file_map(const char *path, GError **error);

/* The same for a search that only asks what the file is, which does not make it an input. */
GBytes *file_peek(const char *path);

/*
 * Makes the functions above open the file behind @fd when they are given @path, until this is
 * called again with -1. It gives a readable name to a bundle's member, which has none on the disk.
 */
void file_set_alias(const char *path, int fd);

/* Whether @bytes, which may be NULL, begin with the string @magic. */
bool file_has_magic(GBytes *bytes, const char *magic);

/* The path of @name as seen from the folder of @file. Free it with g_free(). */
char *file_path_beside(const char *file, const char *name);

/* A path that opens the file behind @fd, even if that has no name. Free it with g_free(). */
char *file_path_of_fd(int fd);

/* Whether @path exists and is no regular file, so that reading it might never end. */
bool file_is_special(const char *path);

/* The top of the git checkout that the absolute @path is in, for g_free(); or NULL. */
char *file_checkout_of(const char *path);

/* When @path was last written, in microseconds since 1970; 0 if there is no such file. */
int64_t file_modified_at(const char *path);

/* Whether both paths exist and name one file. */
bool file_is_same(const char *a, const char *b);

/* A new file under TMPDIR, which has no name and so needs no clean-up; or -1, with errno set. */
int file_open_temporary(void);

/* Writes all of @data, or fails and sets errno. */
bool file_write_at(int fd, const void *data, size_t size, uint64_t offset);

#endif /* PTCOV_BASE_FILE_H */
