/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_OUTPUT_H
#define PTCOV_BASE_OUTPUT_H

#include "base/output_guard.h"
#include "base/util.h"

#include <stdio.h>

/*
 * Output files. As with the shell's '>', symbolic links are followed, an existing file keeps its
 * permissions, and a device, a FIFO or /dev/fd/N is written directly. Unlike with '>', a regular
 * file is written aside and takes the old one's place only when it is whole and on the disk.
 */
struct output_stream {
	FILE *file; /* Write here, and leave the errors to output_stream_commit(). */

	char *path;   /* as given, for messages */
	char *target; /* the regular file to make or replace; NULL when writing directly */
	char *aside;  /* the new file's temporary name, once it has one */
};

/* A @path of NULL means standard output. */
struct output_stream *output_stream_open(const char *path, GError **error);

/* Puts the file in place. Fails if any write failed, or if that would overwrite an input. */
bool output_stream_commit(struct output_stream *stream, GError **error);

/* Drops what was written aside and not committed. */
void output_stream_free(struct output_stream *stream);
DEFINE_AUTO(output_stream, output_stream_free)

/* Fails if @path is an input or its folder is not writable, which is worth knowing early. */
bool output_check(const char *path, GError **error);

struct output_file {
	const char *path;
	const GString *content;
};

/* Replaces all of @files or, on failure, none. */
bool file_replace_all(const struct output_file *files, size_t count, GError **error);

bool file_replace(const char *path, const GString *content, GError **error);

#endif /* PTCOV_BASE_OUTPUT_H */
