/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_INTAKE_H
#define PTCOV_PERFDATA_INTAKE_H

#include "base/error.h"
#include "perfdata/extent.h"

#include <signal.h>

#define INTAKE_PEEK_MAX ((size_t)64 << 10)

/*
 * The bytes of a file or a pipe, in order. Records go through a small buffer, so that reading them
 * makes none of the file resident; trace is handed out in place.
 */
struct intake {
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

/* @path is a file, a FIFO or "-". Call intake_close() even after a failure. */
bool intake_open(struct intake *input, const char *path, const volatile sig_atomic_t *stop,
		 GError **error);
void intake_close(struct intake *input);

/* Copies the rest of a pipe into a nameless temporary file, and reads that instead. */
bool intake_spool(struct intake *input, GError **error);

/* Confines a file to the bytes from @offset up to @end. */
void intake_select(struct intake *input, uint64_t offset, uint64_t end);

/* The next @size bytes, valid until the next call, or NULL if the input ends first. */
const uint8_t *intake_peek(struct intake *input, size_t size);

/* Passes bytes that intake_peek() has returned. */
void intake_skip(struct intake *input, size_t size);

/* Whether bytes are left over after intake_peek() has failed. */
bool intake_has_leftover(const struct intake *input);

/* Takes the next @size bytes, or as many as there are. */
struct extent intake_take(struct intake *input, size_t size);

#endif /* PTCOV_PERFDATA_INTAKE_H */
