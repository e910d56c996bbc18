/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This folder reads x86 machine code. The bytes of one instruction go in. Out come its length and
 * its effect on control flow (here), or what it does to data (effect.h).
 *
 * Length and control flow follow from the opcode maps of Intel's manual, volume 2, appendix A, and
 * not from the list of instructions. So this knows instructions that are newer than any
 * disassembler at hand, and is ten times as fast as one. It accepts unassigned opcodes whose length
 * is settled.
 */
#ifndef PTCOV_X86_INSTRUCTION_H
#define PTCOV_X86_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_INSTRUCTION 15

/* What an instruction does to the flow of control, as Intel PT sees it. */
enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_CONDITIONAL, /* Jcc, jrcxz, loop */
	INSTRUCTION_JUMP,	 /* direct */
	INSTRUCTION_CALL,	 /* direct, and not to the next instruction */
	INSTRUCTION_INDIRECT_JUMP,
	INSTRUCTION_INDIRECT_CALL,
	INSTRUCTION_RETURN, /* near */
	INSTRUCTION_FAR,    /* system calls, interrupts, far calls, jumps and returns */
};

struct instruction {
	enum instruction_kind kind;
	uint8_t size;
	bool is_padding;      /* nop or int3 */
	bool is_unusual;      /* older decoders may misread it: VEX, EVEX, REX2 and a few others */
	int32_t displacement; /* of a direct branch, from the instruction's end */
};

/* Decodes the instruction at @code. Fails if it can have no length, or is longer than @size. */
bool instruction_decode(const uint8_t *code, size_t size, bool is_64_bit,
			struct instruction *instruction);

#define STRAIGHT_LINE_MAX 64

/* Instructions that follow each other, of which only the last can be a branch. */
struct straight_line {
	unsigned int count;
	unsigned int size;	 /* of all of them */
	struct instruction last; /* if it is a branch; otherwise only its kind is set */
	uint8_t sizes[STRAIGHT_LINE_MAX];
};

/*
 * Decodes the instructions that begin in the first @limit of the @size bytes at @code, up to a
 * branch or to STRAIGHT_LINE_MAX of them. Stops before one that is invalid, and fails if that is
 * the first.
 */
bool instruction_decode_line(const uint8_t *code, size_t size, size_t limit, bool is_64_bit,
			     struct straight_line *line);

#endif /* PTCOV_X86_INSTRUCTION_H */
