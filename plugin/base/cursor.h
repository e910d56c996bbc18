/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_CURSOR_H
#define PTCOV_BASE_CURSOR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The one checked reader for untrusted little-endian bytes. A failed read does not move it. */
struct cursor {
	const uint8_t *data;
	size_t size;
	size_t offset;
};

static inline struct cursor cursor_of(GBytes *bytes)
{
	return (struct cursor){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0 };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->size - cursor->offset;
}

static inline bool cursor_seek(struct cursor *cursor, uint64_t offset)
{
	if (offset > cursor->size)
		return false;
	cursor->offset = offset;
	return true;
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t length)
{
	return length <= cursor_left(cursor) && cursor_seek(cursor, cursor->offset + length);
}

/* Makes @part a cursor over the next @length bytes, and skips them. */
static inline bool cursor_take(struct cursor *cursor, uint64_t length, struct cursor *part)
{
	if (length > cursor_left(cursor))
		return false;
	*part = (struct cursor){ cursor->data + cursor->offset, length, 0 };
	cursor->offset += length;
	return true;
}

static inline bool cursor_read(struct cursor *cursor, void *out, size_t length)
{
	if (length > cursor_left(cursor))
		return false;
	if (length)
		memcpy(out, cursor->data + cursor->offset, length);
	cursor->offset += length;
	return true;
}

static inline bool cursor_u8(struct cursor *cursor, uint8_t *value)
{
	return cursor_read(cursor, value, sizeof(*value));
}

static inline bool cursor_u16(struct cursor *cursor, uint16_t *value)
{
	return cursor_read(cursor, value, sizeof(*value));
}

static inline bool cursor_u32(struct cursor *cursor, uint32_t *value)
{
	return cursor_read(cursor, value, sizeof(*value));
}

static inline bool cursor_u64(struct cursor *cursor, uint64_t *value)
{
	return cursor_read(cursor, value, sizeof(*value));
}

static inline bool cursor_uleb(struct cursor *cursor, uint64_t *value)
{
	uint64_t result = 0;

	for (size_t i = 0; i < cursor_left(cursor) && i < 10; i++) {
		uint8_t byte = cursor->data[cursor->offset + i];

		if (i == 9 && byte > 1)
			return false;
		result |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (!(byte & 0x80)) {
			*value = result;
			cursor->offset += i + 1;
			return true;
		}
	}
	return false;
}

static inline bool cursor_sleb(struct cursor *cursor, int64_t *value)
{
	uint64_t result = 0;

	for (size_t i = 0; i < cursor_left(cursor) && i < 10; i++) {
		uint8_t byte = cursor->data[cursor->offset + i];

		result |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (!(byte & 0x80)) {
			if ((byte & 0x40) && i < 9)
				result |= UINT64_MAX << (7 * i + 7);
			*value = (int64_t)result;
			cursor->offset += i + 1;
			return true;
		}
	}
	return false;
}

/* Returns the NUL-terminated string at the cursor, or NULL if it does not end. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *start, *end;

	if (!cursor_left(cursor))
		return NULL;
	start = (const char *)cursor->data + cursor->offset;
	end = memchr(start, 0, cursor_left(cursor));
	if (!end)
		return NULL;
	cursor->offset += end - start + 1;
	return start;
}

#endif /* PTCOV_BASE_CURSOR_H */
