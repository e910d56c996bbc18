/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_INPUT_H
#define PTCOV_BASE_INPUT_H

#include "base/cursor.h"
#include "base/error.h"

/* A part of a file, whose reads set an error that names the file and the offset when they fail. */
struct input {
	const char *path;
	const char *remedy;
	GError **error;
	struct cursor cursor; /* its offsets are those of the whole file */
	size_t item;	      /* the offset of what was read last */
	size_t line;	      /* the number of the line that was read last, or 0 */
};

struct input input_of(const char *path, GBytes *bytes, const char *remedy, GError **error);

/* Reports that what was read last is malformed, and returns false. */
bool input_fail(const struct input *input, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline size_t input_left(const struct input *input)
{
	return cursor_left(&input->cursor);
}

static inline const uint8_t *input_here(const struct input *input)
{
	return input->cursor.data + input->cursor.offset;
}

/* Each @what completes "the data ends inside ...". */
bool input_read(struct input *input, void *out, size_t size, const char *what);
bool input_u32(struct input *input, uint32_t *value, const char *what);
bool input_u64(struct input *input, uint64_t *value, const char *what);
bool input_uleb(struct input *input, uint64_t *value, const char *what);
/* Makes @part of the next @count elements of @size bytes, and skips them. */
bool input_take(struct input *input, uint64_t count, size_t size, struct input *part,
		const char *what);
bool input_skip(struct input *input, uint64_t size, const char *what);
/* Skips the zeros that pad @size bytes to a multiple of 8. */
bool input_skip_padding(struct input *input, uint64_t size, const char *what);

/* Fails if a line is too long to be worth reading. */
bool input_check_lines(const struct input *input);

/*
 * Reads the next line that is not blank or a comment into @line, without the space around it.
 * Returns false, and sets no error, at the end.
 */
bool input_line(struct input *input, GString *line);

/* Parses all of @text as an unsigned number. @base 0 follows C's prefixes. */
bool parse_u64(const char *text, unsigned int base, uint64_t *value);

#endif /* PTCOV_BASE_INPUT_H */
