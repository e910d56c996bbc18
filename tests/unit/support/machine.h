/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_UNIT_SUPPORT_MACHINE_H
#define PTCOV_UNIT_SUPPORT_MACHINE_H

#include "program.h"

#define MODEL_BROADWELL 0x3d
#define MODEL_SKYLAKE 0x5e
#define MODEL_GOLDMONT 0x5c

struct op_count {
	uint64_t count, taken, not_taken;
};

/* A random run of a program: its trace, and what that trace proves. */
struct machine_run {
	GBytes *trace;
	struct op_count *proven; /* for each op */
	struct op_count *ran;	 /* the same with what went unseen */
	GHashTable *edges;	 /* proven: count by machine_edge() */
	uint64_t overflows;
	uint8_t cpu_model; /* one that could have written it */
};

static inline void *machine_edge(size_t from_op, size_t to_op)
{
	return GSIZE_TO_POINTER(from_op << 32 | to_op);
}

struct machine_run *machine_run(const struct program *program, GRand *random, size_t steps);
void machine_run_free(struct machine_run *run);
DEFINE_AUTO(machine_run, machine_run_free)

#endif /* PTCOV_UNIT_SUPPORT_MACHINE_H */
