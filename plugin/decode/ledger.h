/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_LEDGER_H
#define PTCOV_DECODE_LEDGER_H

#include "decode/code.h"

/*
 * With a size, the counts of the one instruction at the location. With size 0, counts that enter
 * there and carry on down to the next branch; a count that wraps below zero takes some away.
 */
struct ledger_entry {
	location_t location;
	uint8_t size;
	uint64_t count, taken, not_taken;
};

/* What one thread has counted, by label. Labels are interned, so their pointers compare. */
struct ledger;

struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger);

/* Drops @entry if @ledger or @label is NULL. */
void ledger_add(struct ledger *ledger, const char *label, const struct ledger_entry *entry);

/* Sorts it, which each thread can do for itself before the ledgers come together. */
void ledger_settle(struct ledger *ledger);

/* Moves all of @other into @ledger. */
void ledger_absorb(struct ledger *ledger, struct ledger *other);

/* @instructions is an array of struct instruction_count, by address, and is not empty. */
typedef void ledger_receiver(const char *label, const struct code_region *region,
			     const GArray *instructions, void *context);

/* Calls @receive for each label and region that has counts, and empties the ledger. */
void ledger_expand(struct ledger *ledger, const struct code_space *space, ledger_receiver *receive,
		   void *context);

#endif /* PTCOV_DECODE_LEDGER_H */
