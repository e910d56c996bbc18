/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_COUNTERS_H
#define PTCOV_DECODE_ENGINE_COUNTERS_H

#include "decode/engine/code.h"

/*
 * With a size, the counts of the one instruction at the location. With size 0, counts that enter
 * there and carry on down to the next branch; a count that wraps below zero takes some away.
 */
struct counter {
	location_t location;
	uint8_t size;
	uint64_t count, taken, not_taken;
};

/* What one thread has counted, by label. Labels are interned, so their pointers compare. */
struct counters;

struct counters *counters_new(void);
void counters_free(struct counters *counters);

/* Drops @entry if @counters or @label is NULL. */
void counters_add(struct counters *counters, const char *label, const struct counter *entry);

/* Sorts it, which each thread can do for itself before the counters come together. */
void counters_settle(struct counters *counters);

/* Moves all of @other into @counters. */
void counters_absorb(struct counters *counters, struct counters *other);

/* @instructions is an array of struct instruction_count, by address, and is not empty. */
typedef void counters_receiver(const char *label, const struct code_region *region,
			       GArray *instructions, void *context);

/* Calls @receive for each label and region that has counts, and empties the counters. */
void counters_expand(struct counters *counters, const struct code_space *space,
		     counters_receiver *receive, void *context);

#endif /* PTCOV_DECODE_ENGINE_COUNTERS_H */
