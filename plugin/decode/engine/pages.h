/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_PAGES_H
#define PTCOV_DECODE_ENGINE_PAGES_H

#include <stddef.h>

/*
 * Zeroed memory for a table, aligned to a cache line. A big one lies on huge pages where the system
 * allows, which take a fraction of the time to fault in and to look up.
 */
void *pages_alloc(size_t size);
/* The same, but not zeroed, so that what is never written need not become resident. */
void *pages_reserve(size_t size);
/* Makes what pages_alloc() gave, or NULL, larger. It may move, and the new part is zero. */
void *pages_grow(void *pages, size_t size, size_t new_size);

void pages_free(void *pages, size_t size);

#endif /* PTCOV_DECODE_ENGINE_PAGES_H */
