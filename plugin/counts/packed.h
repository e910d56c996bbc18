/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_PACKED_H
#define PTCOV_COUNTS_PACKED_H

#include "base/cursor.h"

#include <glib.h>

/*
 * Instruction counts in the form that a counts file stores, at about two bytes an instruction: a
 * series of runs, by address. A run is up to 255 adjacent instructions with one count, of which
 * only the last may be a branch. Equal counts give equal bytes.
 */

#define PACKED_MAX_INSTRUCTIONS (1U << 26)

/* One instruction that ran. */
struct instruction_count {
	uint64_t address; /* ELF virtual address */
	uint64_t count;
	/* Of a conditional branch. Their sum is below @count if the trace lacks an outcome. */
	uint64_t taken, not_taken;
	uint8_t size;
};

struct address_range {
	uint64_t start, end; /* ELF virtual addresses; end is exclusive */
};

/* Sorts an array of struct address_range, joins those that touch, and drops the empty ones. */
void ranges_unite(GArray *ranges);

struct run_counts {
	uint64_t count;
	uint64_t taken, not_taken; /* of the last instruction */
};

struct packed_run {
	uint64_t address, last_address; /* of the first instruction and of the last */
	const uint8_t *sizes;
	uint8_t length;
	struct run_counts counts;
};

/* Like a struct packed_run, but of any length. */
struct instruction_run {
	uint64_t address;
	const uint8_t *sizes;
	size_t length;
	uint64_t count, taken, not_taken;
};

/* Packs runs that come one by one, in order of address and with no count of 0. */
struct packer *packer_new(void);
void packer_add(struct packer *packer, const struct instruction_run *run);
/* Frees @packer. */
GBytes *packer_finish(struct packer *packer);

/* Packs @instructions, which are sorted by address. Those that never ran are left out. */
GBytes *packed_from(const struct instruction_count *instructions, size_t count);

/* The sum of two, as new bytes. */
GBytes *packed_add(GBytes *left, GBytes *right);

/* Whether untrusted bytes are packed instructions, in order. */
bool packed_is_valid(GBytes *packed);

/* Whether there are more instructions than a counts file allows. */
bool packed_is_too_long(GBytes *packed);

/* How many instructions ran in all. */
uint64_t packed_executed(GBytes *packed);

/*
 * Reads the run that follows *@run, which starts as zeros, and checks only that it is whole. The
 * caller then sets its last address, as packed_measure_run() does.
 */
static inline bool packed_read_run(struct cursor *in, struct packed_run *run)
{
	struct cursor sizes;
	uint64_t distance;

	if (!cursor_uleb(in, &distance) || !cursor_u8(in, &run->length) || !run->length ||
	    !cursor_take(in, run->length, &sizes))
		return false;
	run->address = run->last_address + distance;
	run->sizes = sizes.data;
	return cursor_uleb(in, &run->counts.count) && cursor_uleb(in, &run->counts.taken) &&
	       cursor_uleb(in, &run->counts.not_taken);
}

/* Sets the last address of @run. Returns false unless its addresses strictly ascend. */
bool packed_measure_run(struct packed_run *run);

/* Gathers the instructions that lie in some ranges, from runs that come in order. */
struct unpacked {
	GArray *instructions;			/* struct instruction_count */
	const struct address_range *next, *end; /* the ranges still ahead; NULL for everything */
};

/* Whether @run has any part in the ranges. It moves past those that end before @run. */
static inline bool unpacked_wants(struct unpacked *unpacked, const struct packed_run *run)
{
	while (unpacked->next != unpacked->end && unpacked->next->end <= run->address)
		unpacked->next++;
	return !unpacked->next ||
	       (unpacked->next != unpacked->end && unpacked->next->start <= run->last_address);
}

void unpacked_add_run(struct unpacked *unpacked, const struct packed_run *run);
void unpacked_add(struct unpacked *unpacked, GBytes *packed);

#endif /* PTCOV_COUNTS_PACKED_H */
