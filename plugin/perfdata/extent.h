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

/*
 * Takes the pages of a mapped file out of resident memory some time after they were used; they stay
 * readable. It works in large steps, as each one interrupts every thread. Start from zeros.
 */
struct evictor {
	GBytes *file;
	struct used_range {
		size_t start, end;
	} recent, earlier;
	size_t used;
};

/* Notes that @extent has been read, or soon will be. Does nothing unless it is mapped. */
void evictor_add(struct evictor *evictor, const struct extent *extent);
void evictor_clear(struct evictor *evictor);

#endif /* PTCOV_PERFDATA_EXTENT_H */
