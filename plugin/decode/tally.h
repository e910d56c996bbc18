/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_TALLY_H
#define PTCOV_DECODE_TALLY_H

#include "decode/code.h"

/*
 * With a size, the counts of the one instruction at the location. With size 0, counts that enter
 * there and carry on down to the next branch; a count that wraps below zero takes some away.
 */
struct tally_entry {
	location_t location;
	uint8_t size;
	uint64_t count, taken, not_taken;
};

/* What one thread has counted, by label. Labels are interned, so their pointers compare. */
struct tally;

struct tally *tally_new(void);
void tally_free(struct tally *tally);

/* Drops @entry if @label is NULL. */
void tally_add(struct tally *tally, const char *label, const struct tally_entry *entry);

/* Moves all of @other into @tally. */
void tally_absorb(struct tally *tally, struct tally *other);

/* @instructions is an array of struct instruction_count, by address, and is not empty. */
typedef void tally_receiver(const char *label, const struct code_region *region,
			    const GArray *instructions, void *context);

/* Calls @receive for each label and region that has counts, and empties the tally. */
void tally_expand(struct tally *tally, const struct code_space *space, tally_receiver *receive,
		  void *context);

#endif /* PTCOV_DECODE_TALLY_H */
