/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_X86_EFFECT_H
#define PTCOV_X86_EFFECT_H

#include "x86/instruction.h"

/* What an instruction does, which limits how far a compiler may move it from its statement. */
enum effect {
	EFFECT_NONE, /* it computes, or uses the stack frame: it may run early, late or in vain */
	EFFECT_JUMP, /* an unconditional jump or a return */
	EFFECT_LOAD,
	EFFECT_STORE,
	EFFECT_BRANCH,
	EFFECT_CALL,
};

/* What the flags say when a conditional jump is taken. */
enum condition_code {
	CODE_OTHER,
	CODE_EQUAL,
	CODE_UNEQUAL,
	CODE_LESS, /* or below, or negative, with or without "or equal" */
	CODE_GREATER,
	CODE_PARITY, /* floating-point numbers were unordered, or were not */
};

enum flags_use {
	FLAGS_UNTOUCHED,
	FLAGS_SET,
	FLAGS_SET_BY_CONSTANT, /* it compares with one, or tests a value against itself */
	FLAGS_READ,	       /* by cmov or setcc, whose result is the same on either path */
};

struct operation {
	uint8_t effect;	       /* enum effect */
	uint8_t code;	       /* enum condition_code */
	uint8_t flags;	       /* enum flags_use */
	bool may_test_truth;   /* it sets the flags from what may be truth values */
	bool tests_saved_byte; /* of a register that outlasts calls, where g++ keeps a flag */
	bool inverts_truth;    /* an xor with a constant, as "!" is in unoptimised code */
};

#define OPERATION_CACHE_BITS 13

/* Compilers repeat the same few instructions, and Zydis is slow. It starts as all zeros. */
struct operation_cache {
	uint64_t keys[1 << OPERATION_CACHE_BITS];
	struct operation operations[1 << OPERATION_CACHE_BITS];
};

/* Describes the @instruction at @code. One that Zydis does not know has no effect. */
struct operation operation_of(struct operation_cache *cache, const uint8_t *code,
			      const struct instruction *instruction, bool is_64_bit);

#endif /* PTCOV_X86_EFFECT_H */
