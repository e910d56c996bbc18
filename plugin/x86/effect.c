// SPDX-License-Identifier: GPL-2.0-only
#include "x86/effect.h"

#include <Zydis/Zydis.h>

static enum effect memory_effect(const struct image *image, uint64_t address)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	enum effect effect = EFFECT_NONE;
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	size_t size;
	const uint8_t *code = image_code_at(image, address, &size);

	ZydisDecoderInit(&decoder,
			 image->is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64
					  : ZYDIS_MACHINE_MODE_LEGACY_32,
			 image->is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return effect;
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded.operand_count; operand++) {
		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type != ZYDIS_MEMOP_TYPE_MEM ||
		    operand->mem.base == ZYDIS_REGISTER_RSP ||
		    operand->mem.base == ZYDIS_REGISTER_ESP)
			continue;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return EFFECT_STORE;
		effect = EFFECT_LOAD;
	}
	return effect;
}

enum effect effect_of(const struct image *image, uint64_t address,
		      const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_PLAIN:
		return memory_effect(image, address);
	case INSTRUCTION_JUMP:
	case INSTRUCTION_RETURN:
		return EFFECT_JUMP;
	case INSTRUCTION_CONDITIONAL:
	case INSTRUCTION_INDIRECT_JUMP:
		return EFFECT_BRANCH;
	default:
		return EFFECT_CALL;
	}
}
