/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_BYTE_SOURCE_H
#define PTCOV_PERFDATA_BYTE_SOURCE_H

#include "base/error.h"
#include "perfdata/extent.h"

#include <signal.h>

#define BYTE_SOURCE_PEEK_MAX ((size_t)64 << 10)

/*
 * The bytes of a file or a pipe, in order. Records go through a small buffer, so that reading them
 * makes none of the file resident; trace is handed out in place.
 */
struct byte_source {
	char *name;	 /* printable */
	GBytes *map;	 /* NULL for a pipe */
	uint64_t offset; /* of the next byte */
	int failure;	 /* the errno of a failed read, which counts as the end */
	bool stopped;	 /* the stop flag was seen while a pipe was read */

	int fd;
	uint64_t end;
	const volatile sig_atomic_t *stop;
	int64_t deadline; /* once stopped */
	uint8_t *buffer;
	size_t head, tail;
};

/* @path is a file, a FIFO or "-". Call byte_source_close() even after a failure. */
bool byte_source_open(struct byte_source *input, const char *path,
		      const volatile sig_atomic_t *stop, GError **error);
void byte_source_close(struct byte_source *input);

/* Copies the rest of a pipe into a nameless temporary file, and reads that instead. */
bool byte_source_spool(struct byte_source *input, GError **error);

/* Confines a file to the bytes from @offset up to @end. */
void byte_source_select(struct byte_source *input, uint64_t offset, uint64_t end);

/* The next @size bytes, valid until the next call, or NULL if the input ends first. */
const uint8_t *byte_source_peek(struct byte_source *input, size_t size);

/* Passes bytes that byte_source_peek() has returned. */
void byte_source_skip(struct byte_source *input, size_t size);

/* Whether bytes are left over after byte_source_peek() has failed. */
bool byte_source_has_leftover(const struct byte_source *input);

/* Takes the next @size bytes, or as many as there are. */
struct extent byte_source_take(struct byte_source *input, size_t size);

#endif /* PTCOV_PERFDATA_BYTE_SOURCE_H */
