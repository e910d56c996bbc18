// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/ptrace/shortcuts.h"

#include <asm/processor-flags.h>

#define JCC_SHORT 0x70
#define JCC_NEAR 0x80
#define TWO_BYTE_ESCAPE 0x0f

static bool condition_holds(unsigned int code, uint64_t flags)
{
	bool carry = flags & X86_EFLAGS_CF, zero = flags & X86_EFLAGS_ZF;
	bool sign = flags & X86_EFLAGS_SF, overflow = flags & X86_EFLAGS_OF;
	const bool conditions[] = {
		overflow,
		carry,
		zero,
		carry || zero,
		sign,
		flags & X86_EFLAGS_PF,
		sign != overflow,
		zero || sign != overflow,
	};

	/* Each odd code is the opposite of the one before. */
	return conditions[code / 2] != code % 2;
}

bool shortcut_jump(const struct block *block, const struct user_regs_struct *registers,
		   uint64_t *to)
{
	const uint8_t *code = block->code + block->offsets[block->length - 1];
	bool near = *code == TWO_BYTE_ESCAPE;

	*to = block->target;
	if (block->end == END_JUMP)
		return *code == 0xe9 || *code == 0xeb;
	if (block->end != END_CONDITIONAL || (code[near] & 0xf0) != (near ? JCC_NEAR : JCC_SHORT))
		return false;
	if (!condition_holds(code[near] & 0x0f, registers->eflags))
		*to = block->next_address;
	return true;
}

static void load_registers(ZydisRegisterContext *context, const struct user_regs_struct *r)
{
	const uint64_t values[] = {
		r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
		r->r8,	r->r9,	r->r10, r->r11, r->r12, r->r13, r->r14, r->r15
	};

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		context->values[ZYDIS_REGISTER_RAX + i] = values[i];
		context->values[ZYDIS_REGISTER_EAX + i] = (uint32_t)values[i];
	}
}

size_t shortcut_ptwrite(pid_t tid, const struct block *block,
			const struct user_regs_struct *registers, uint64_t *value)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t ip = block_last_instruction(block);
	ZydisRegisterContext context = { 0 };
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	ZyanU64 address;
	size_t size;

	block_decoder_init(&decoder, block->is_64_bit);
	ZydisDecoderDecodeFull(&decoder, block->code + (ip - block->address),
			       block->next_address - ip, &instruction, operands);
	load_registers(&context, registers);
	size = operands[0].size / 8;
	if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
		*value = context.values[operands[0].reg.value];
		return size;
	}
	ZydisCalcAbsoluteAddressEx(&instruction, &operands[0], ip, &context, &address);
	if (operands[0].mem.segment == ZYDIS_REGISTER_FS)
		address += registers->fs_base;
	else if (operands[0].mem.segment == ZYDIS_REGISTER_GS)
		address += registers->gs_base;
	*value = 0;
	return memory_read(tid, address, value, size) == size ? size : 0;
}
