/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_SHARDS_H
#define PTCOV_COUNTS_SHARDS_H

#include "base/array.h"
#include "counts/counts.h"

/* The set of the recording @identity. If there was none, it is new, empty and for @total shards. */
struct shard_set *counts_shard_set(struct ptcov_counts *counts, uint64_t identity,
				   unsigned int total);

static inline size_t shard_set_size(unsigned int total)
{
	return (total + 7) / 8;
}

/* Here shards count from 0. */
static inline bool shard_set_has(const struct shard_set *set, unsigned int share)
{
	return set->present[share / 8] >> (share % 8) & 1;
}

/* Adds the shards whose bits are set in @present. */
void shard_set_add(struct shard_set *set, const uint8_t *present);

#endif /* PTCOV_COUNTS_SHARDS_H */
