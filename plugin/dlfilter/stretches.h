/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DLFILTER_STRETCHES_H
#define PTCOV_DLFILTER_STRETCHES_H

#include "counts/counts.h"

/* What perf says about the instruction at the end of a stretch. */
enum stretch_end {
	END_TAKEN,	 /* it ran and branched */
	END_NOT_TAKEN,	 /* a conditional branch that fell through, out of the trace */
	END_UNKNOWN,	 /* a conditional branch at which tracing ended */
	END_NOT_RUN,	 /* an interrupt or an abort came first */
	END_RUN_IF_JUMP, /* older perf reports a jump out of the trace like an interrupt */
};

/* Code that ran straight from one branch's target to the next taken branch. */
struct stretch {
	uint64_t start, last; /* ELF virtual addresses of instructions */
	enum stretch_end end;
};

/* The stretches of one image, and how often each ran. */
struct stretches;

struct stretches *stretches_new(bool is_64_bit);
void stretches_free(struct stretches *stretches);

/* Counts @stretch once more. Returns false if it is new, and needs stretches_add(). */
bool stretches_repeat(struct stretches *stretches, const struct stretch *stretch);

/* Counts a new stretch once. @code is what lies at its start, and may be too short. */
void stretches_add(struct stretches *stretches, const struct stretch *stretch, const uint8_t *code,
		   size_t size);

/*
 * A new array of struct instruction_count by address, with one for each stretch that holds an
 * instruction. Adds to @misfits the runs of stretches that are not straight code, which are left
 * out.
 */
GArray *stretches_instructions(const struct stretches *stretches, uint64_t *misfits);

#endif /* PTCOV_DLFILTER_STRETCHES_H */
