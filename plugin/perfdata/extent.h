/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_EXTENT_H
#define PTCOV_PERFDATA_EXTENT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes inside a mapped file or a heap block. */
struct extent {
	const uint8_t *data;
	size_t size;
	GBytes *owner; /* a reference; the whole file if @mapped */
	bool mapped;
};

static inline void extent_drop_front(struct extent *extent, size_t size)
{
	extent->data += size;
	extent->size -= size;
}

/* Takes a part of the mapped @file out of resident memory. It stays readable. */
void evict_pages(GBytes *file, const uint8_t *data, size_t size);

#endif /* PTCOV_PERFDATA_EXTENT_H */
