/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_PAGES_H
#define PTCOV_BASE_PAGES_H

#include <stddef.h>

/* Zeroed memory for a big table that is read at random: on huge pages where the system allows. */
void *pages_alloc(size_t size);
void pages_free(void *pages, size_t size);

#endif /* PTCOV_BASE_PAGES_H */
