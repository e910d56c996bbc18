/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_UNIT_SUPPORT_PROGRAM_H
#define PTCOV_UNIT_SUPPORT_PROGRAM_H

#include "decode/decode.h"

#define PROGRAM_IMAGES 6

enum op {
	OP_PLAIN,
	OP_CONDITIONAL,
	OP_JUMP,
	OP_CALL,
	OP_INDIRECT_JUMP,
	OP_INDIRECT_CALL,
	OP_RETURN,
	OP_SYSCALL,
};

struct program_op {
	enum op op;
	uint8_t size;
	unsigned int image, function;
	uint64_t address; /* in the image */
	size_t target;	  /* index of a direct branch's */
};

/* Random x86-64 code with a known control-flow graph. The next op is always the next in memory. */
struct program {
	GArray *ops;	 /* struct program_op */
	GArray *entries; /* size_t: the first op of each function, and one past the last op */
	struct placed_image images[PROGRAM_IMAGES];
};

struct program *program_new(GRand *random);
void program_free(struct program *program);
DEFINE_AUTO(program, program_free)

static inline const struct program_op *program_op(const struct program *program, size_t index)
{
	return &g_array_index(program->ops, struct program_op, index);
}

static inline uint64_t program_ip(const struct program *program, size_t index)
{
	const struct program_op *op = program_op(program, index);

	return op->address + program->images[op->image].bias;
}

#endif /* PTCOV_UNIT_SUPPORT_PROGRAM_H */
