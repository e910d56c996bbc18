/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_APPEND_H
#define PTCOV_BASE_APPEND_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Little-endian writers, the counterparts of base/cursor.h. */

static inline void append_bytes(GString *out, const void *data, size_t size)
{
	g_string_append_len(out, data, size);
}

/* With its NUL. */
static inline void append_string(GString *out, const char *text)
{
	append_bytes(out, text, strlen(text) + 1);
}

static inline void append_u16(GString *out, uint16_t value)
{
	append_bytes(out, &value, sizeof(value));
}

static inline void append_u32(GString *out, uint32_t value)
{
	append_bytes(out, &value, sizeof(value));
}

static inline void append_u64(GString *out, uint64_t value)
{
	append_bytes(out, &value, sizeof(value));
}

static inline void append_uleb(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, (char)(value | 0x80));
	g_string_append_c(out, (char)value);
}

/* Appends zeros up to the next multiple of @alignment. */
static inline void append_padding(GString *out, size_t alignment)
{
	while (out->len % alignment)
		g_string_append_c(out, 0);
}

#endif /* PTCOV_BASE_APPEND_H */
