/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_X86_INSTRUCTION_H
#define PTCOV_X86_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
	int32_t displacement; /* of a direct branch, from the instruction's end */
};

/* Decodes the instruction at @code. Fails if it is invalid or longer than @size. */
bool instruction_decode(const uint8_t *code, size_t size, bool is_64_bit,
			struct instruction *instruction);

#endif /* PTCOV_X86_INSTRUCTION_H */
