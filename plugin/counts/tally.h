/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_TALLY_H
#define PTCOV_COUNTS_TALLY_H

#include "counts/counts.h"

#define TALLY_MAX_INSTRUCTIONS (1U << 26)

/*
 * The instruction counts of one image under one label. They stay packed as in the counts file, at
 * about two bytes an instruction, so that a thousand labels fit in memory.
 */
struct tally;

struct tally *tally_new(void);
void tally_free(struct tally *tally);
DEFINE_AUTO(tally, tally_free)

/* Packs @instructions, which are sorted by address. Those that never ran are left out. */
GBytes *tally_pack(const struct instruction_count *instructions, size_t count);

/* Adjacent instructions that ran equally often, of which only the last can be a branch. */
struct instruction_run {
	uint64_t address;
	const uint8_t *sizes;
	size_t length;
	uint64_t count, taken, not_taken;
};

/* Does the same for runs that come one by one, in order of address and with no count of 0. */
struct packer *packer_new(void);
void packer_add(struct packer *packer, const struct instruction_run *run);
/* Frees @packer. */
GBytes *packer_finish(struct packer *packer);

/* Whether untrusted bytes are packed instructions, in order and within the limit. */
bool tally_is_valid(GBytes *packed);

/* Takes a reference to @packed. */
void tally_add(struct tally *tally, GBytes *packed);

/* The sum of all that was added. Equal counts give equal bytes. */
GBytes *tally_packed(const struct tally *tally);

/* How many instructions ran in all. */
uint64_t tally_executed(const struct tally *tally);

/* The sum as an array of struct instruction_count. */
GArray *tally_instructions(const struct tally *tally);

#endif /* PTCOV_COUNTS_TALLY_H */
