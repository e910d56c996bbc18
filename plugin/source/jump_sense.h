/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_JUMP_SENSE_H
#define PTCOV_SOURCE_JUMP_SENSE_H

/* DWARF does not say whether a jump is taken when its condition is true or when it is false. */

#include "source/gatherer.h"

/* A conditional jump of the machine, and the condition of the source that it tests. */
struct paired_jump {
	uint32_t copy;
	uint32_t statement; /* as in struct flow_condition */
	uint32_t instruction;
	uint32_t condition; /* or NO_CONDITION */
	uint32_t setter;    /* the instruction that set its flags, or NO_INDEX */
};

/*
 * Returns the enum site_flag for the sense of @jump. @conditions has, for each instruction, the
 * condition that it is paired with, or NO_CONDITION.
 */
uint8_t find_jump_sense(const struct gatherer *gatherer, const struct paired_jump *jump,
			const uint32_t *conditions);

/* Whether the flags of @jump come from a truth value that was computed, and not from a comparison.
 */
bool tests_computed_truth(const struct body *body, const struct paired_jump *jump);

#endif /* PTCOV_SOURCE_JUMP_SENSE_H */
