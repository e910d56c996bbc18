/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_MODEL_H
#define PTCOV_COUNTS_MODEL_H

#include "base/array.h"
#include "counts/counts.h"

/* What the file format needs of the model, beyond counts.h. */

/* Takes a reference to @packed, which is as from tally_pack(). */
void counts_add_packed(struct counts_image *image, const char *label, GBytes *packed);

/* The set of the recording @identity, which is new, empty and for @total shares if there was none.
 */
struct shard_set *counts_shard_set(struct ptcov_counts *counts, uint64_t identity,
				   unsigned int total);

static inline size_t shard_set_size(unsigned int total)
{
	return (total + 7) / 8;
}

/* Here shares count from 0. */
static inline bool shard_set_has(const struct shard_set *set, unsigned int share)
{
	return set->present[share / 8] >> (share % 8) & 1;
}

/* Adds the shares whose bits are set in @present. */
void shard_set_add(struct shard_set *set, const uint8_t *present);

#endif /* PTCOV_COUNTS_MODEL_H */
