// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/code/block.h"

#include "x86/instruction.h"

#include <string.h>

/* No less than qemu puts into one of its blocks. */
#define MAX_LENGTH 512

static guint block_hash(const void *key)
{
	return g_int64_hash(&((const struct block *)key)->address);
}

static gboolean block_equal(const void *first, const void *second)
{
	const struct block *a = first, *b = second;

	return a->address == b->address && a->next_address == b->next_address &&
	       a->binary == b->binary && a->elf_address == b->elf_address &&
	       a->is_64_bit == b->is_64_bit && a->unrecorded == b->unrecorded &&
	       !memcmp(a->code, b->code, a->next_address - a->address);
}

static void block_free(void *data)
{
	struct block *block = data;

	g_free(block->counts[false].partial_runs);
	g_free(block->counts[true].partial_runs);
	g_free(block->offsets);
	g_free(block->code);
	g_free(block);
}

GHashTable *blocks_new(void)
{
	return g_hash_table_new_full(block_hash, block_equal, block_free, NULL);
}

static enum block_end classify_branch(const ZydisDecodedInstruction *instruction)
{
	bool direct = instruction->raw.imm[0].is_relative;

	if (instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return END_INDIRECT_JUMP;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? END_JUMP : END_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		if (!direct)
			return END_INDIRECT_CALL;
		/* The CPU keeps a call to the next instruction off its return stack. */
		return instruction->raw.imm[0].value.s ? END_CALL : END_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return END_RETURN;
	default:
		return END_CONDITIONAL;
	}
}

static enum block_end classify(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return END_KERNEL;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return END_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return END_FAULT;
	case ZYDIS_MNEMONIC_PTWRITE:
		return END_PTWRITE;
	case ZYDIS_MNEMONIC_XBEGIN:
	case ZYDIS_MNEMONIC_XABORT:
	case ZYDIS_MNEMONIC_XEND:
		return END_PLAIN;
	default:
		break;
	}
	if (instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return classify_branch(instruction);
	if (instruction->attributes &
	    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return END_REPEAT;
	return END_PLAIN;
}

/* For an instruction that is newer than Zydis. None of those is a direct branch. */
static unsigned int read_new_instruction(struct block *block, const struct code *code,
					 size_t offset)
{
	struct instruction new;

	if (!instruction_decode(code->bytes + offset, code->size - offset, code->is_64_bit, &new))
		return 0;
	if (new.kind == INSTRUCTION_INDIRECT_CALL)
		block->end = END_INDIRECT_CALL;
	else if (new.kind == INSTRUCTION_RETURN)
		block->end = END_RETURN;
	else if (new.kind == INSTRUCTION_INDIRECT_JUMP || new.kind == INSTRUCTION_FAR)
		block->end = END_INDIRECT_JUMP;
	else if (new.kind != INSTRUCTION_PLAIN)
		return 0;
	return new.size;
}

static void disassemble(struct block *block, const struct code *code)
{
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	size_t size = 0;

	block_decoder_init(&decoder, code->is_64_bit);
	block->offsets[0] = 0;
	while (block->end == END_PLAIN && block->length < MAX_LENGTH) {
		bool known = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
			&decoder, NULL, code->bytes + size, code->size - size, &instruction));
		unsigned int length =
			known ? instruction.length : read_new_instruction(block, code, size);

		if (!length)
			break;
		size += length;
		block->offsets[++block->length] = size;
		block->next_address = code->address + size;
		if (known) {
			block->end = classify(&instruction);
			block->target = block->next_address + instruction.raw.imm[0].value.u;
		}
	}
	if (!code->is_64_bit)
		block->target &= UINT32_MAX;
}

void block_decoder_init(ZydisDecoder *decoder, bool is_64_bit)
{
	ZydisDecoderInit(decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
}

struct block *blocks_get(GHashTable *blocks, const struct code *code)
{
	const struct mapping *mapping = code->mapping;
	uint16_t offsets[MAX_LENGTH + 1];
	struct block *block;
	struct block wanted = {
		.address = code->address,
		.is_64_bit = code->is_64_bit,
		.unrecorded = mapping && mapping->unrecorded,
		.offsets = offsets,
		.code = (uint8_t *)code->bytes,
	};

	disassemble(&wanted, code);
	if (!wanted.length)
		return NULL;
	if (mapping && mapping->binary &&
	    binary_address(mapping->binary, mapping->offset + (code->address - mapping->start),
			   &wanted.elf_address))
		wanted.binary = mapping->binary;

	block = g_hash_table_lookup(blocks, &wanted);
	if (block)
		return block;
	block = g_memdup2(&wanted, sizeof(wanted));
	block->offsets = g_memdup2(offsets, (wanted.length + 1) * sizeof(*offsets));
	block->code = g_memdup2(code->bytes, offsets[wanted.length]);
	g_hash_table_add(blocks, block);
	return block;
}
