/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CFG_VALUE_PATH_H
#define PTCOV_CFG_VALUE_PATH_H

/*
 * A trace holds no data. But where code compares one value with constants, as a switch does, the
 * code itself says which jumps each value would take, and the trace says how often they were taken.
 */

#include "cfg/body.h"

#define MAX_SUBJECTS 4
#define MAX_PATH_LENGTH 64

/* Where the value that a jump depends on lies, just before an instruction. */
struct subject {
	uint32_t instruction;
	struct storage storage;
};

/*
 * Finds what the conditional jump or the jump table at the instruction @jump examines. Compilers
 * adjust a value before they compare it, as in a range test, so each step back gives another
 * subject. Returns how many there are.
 */
size_t body_find_subjects(const struct body *body, uint32_t jump,
			  struct subject subjects[MAX_SUBJECTS]);

/* One way out of a conditional jump or a jump table. */
struct way_out {
	uint32_t jump;	/* an instruction */
	uint32_t kind;	/* WAY_FALL, WAY_JUMP or WAY_CASE */
	uint32_t block; /* that it leads to, or NO_INDEX */
};

struct value_path {
	struct way_out ways[MAX_PATH_LENGTH];
	uint32_t length;
	uint32_t undecided; /* the jump at which it ends though it might go on, or NO_INDEX */
};

/* Follows the jumps that @value in @subject decides, up to a call, a loop or @most of them. */
void body_follow_value(const struct body *body, const struct subject *subject, int64_t value,
		       uint32_t most, struct value_path *path);

#endif /* PTCOV_CFG_VALUE_PATH_H */
