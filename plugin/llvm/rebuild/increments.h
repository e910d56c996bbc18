/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_REBUILD_INCREMENTS_H
#define PTCOV_LLVM_REBUILD_INCREMENTS_H

#include "llvm/rebuild/instrumented.h"

/* Why a trace does not tell a counter's value. A later one is worse. */
enum inexactness {
	INEXACT_NONE,
	INEXACT_CHOICE,	  /* it adds a condition's value: "a ? 1 : 2" has no jump even at -O0 */
	INEXACT_COMPUTED, /* optimised code keeps it in a register, or reaches it by a pointer */
};

struct rebuilt_counter {
	uint64_t count;
	enum inexactness inexact;
};

/*
 * A new array, by counter, of what @instructions (struct instruction_count) have added. If the
 * trace @has_gaps, it can resume in the middle of an increment.
 */
struct rebuilt_counter *increments_count(const struct instrumented *binary,
					 const GArray *instructions, bool has_gaps);

#endif /* PTCOV_LLVM_REBUILD_INCREMENTS_H */
