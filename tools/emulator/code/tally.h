/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_CODE_TALLY_H
#define PTCOV_EMULATOR_CODE_TALLY_H

#include "emulator/code/block.h"

void tally_partial_run(struct block *block, bool proven, unsigned int first, unsigned int end);

/* Counts one run of instructions [@first, @end) of @block. */
static inline void tally_run(struct block *block, bool proven, unsigned int first, unsigned int end)
{
	if (end - first == block->length)
		block->counts[proven].whole_runs++;
	else
		tally_partial_run(block, proven, first, end);
}

/* Writes PREFIX.insns and PREFIX.branches for what was proven, and PREFIX.ran.insns for all. */
bool tally_write(GHashTable *blocks, const char *prefix, GError **error);

#endif /* PTCOV_EMULATOR_CODE_TALLY_H */
