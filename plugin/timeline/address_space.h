/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TIMELINE_ADDRESS_SPACE_H
#define PTCOV_TIMELINE_ADDRESS_SPACE_H

#include "timeline/timeline.h"

/* Holds the memory of address spaces, which share what they inherit. */
struct space_pool;

struct space_pool *space_pool_new(void);
void space_pool_free(struct space_pool *pool);

/* A space that is empty or, in constant time, a copy of @parent as it is now. */
struct address_space *address_space_new(struct space_pool *pool, struct address_space *parent);

/* Adds @mapping, which is no older than any before it, in place of what it overlaps. */
void address_space_map(struct space_pool *pool, struct address_space *space,
		       const struct mapping *mapping);

#endif /* PTCOV_TIMELINE_ADDRESS_SPACE_H */
