/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_CODE_BLOCK_H
#define PTCOV_EMULATOR_CODE_BLOCK_H

/*
 * The program's code as the emulator sees it. Bytes at an address go in, and a block comes out: a
 * run of instructions with one way through. mapping.c and binary.c say which file those bytes
 * belong to, filter.c whether they are traced, and tally.c writes how often each instruction ran.
 * The machine owns all blocks and binaries until the recording ends.
 */

#include "emulator/code/mapping.h"

#include <Zydis/Zydis.h>

/* What a block's last instruction is. */
enum block_end {
	END_PLAIN,
	END_REPEAT, /* a string instruction with a rep prefix */
	END_PTWRITE,
	END_FAULT,  /* never completes, like ud2 */
	END_KERNEL, /* a system call or a software interrupt */
	/* The rest are branches within user code. */
	END_CONDITIONAL,
	END_JUMP,
	END_CALL,
	END_INDIRECT_JUMP,
	END_INDIRECT_CALL,
	END_RETURN,
};

struct block_counts {
	uint64_t whole_runs;
	uint64_t taken;
	uint64_t *partial_runs; /* by instruction; NULL until there is one */
};

/* Instructions that run one after the other. Blocks may overlap. */
struct block {
	uint64_t address, next_address, target;
	uint16_t length; /* in instructions */
	uint8_t end;
	bool is_64_bit;
	struct block_counts counts[2]; /* indexed by whether the recording proves the run */
	uint16_t *offsets;	       /* of each instruction, and of next_address */
	const struct binary *binary;   /* or NULL */
	uint64_t elf_address;
	bool unrecorded; /* as its mapping */
	uint8_t *code;
};

/* Bytes at an address of a process. */
struct code {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
	bool is_64_bit;
	const struct mapping *mapping; /* or NULL */
};

/* The blocks of one recording: a set of struct block, which it owns. */
GHashTable *blocks_new(void);

/* The longest block at the start of @code, or NULL if no whole instruction is there. */
struct block *blocks_get(GHashTable *blocks, const struct code *code);

void block_decoder_init(ZydisDecoder *decoder, bool is_64_bit);

static inline uint64_t block_instruction(const struct block *block, unsigned int index)
{
	return block->address + block->offsets[index];
}

static inline uint64_t block_last_instruction(const struct block *block)
{
	return block_instruction(block, block->length - 1);
}

#endif /* PTCOV_EMULATOR_CODE_BLOCK_H */
