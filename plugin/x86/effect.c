// SPDX-License-Identifier: GPL-2.0-only
#include "x86/effect.h"

#include <Zydis/Zydis.h>
#include <string.h>

static enum condition_code code_of(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_JZ:
		return CODE_EQUAL;
	case ZYDIS_MNEMONIC_JNZ:
		return CODE_UNEQUAL;
	case ZYDIS_MNEMONIC_JL:
	case ZYDIS_MNEMONIC_JLE:
	case ZYDIS_MNEMONIC_JB:
	case ZYDIS_MNEMONIC_JBE:
	case ZYDIS_MNEMONIC_JS:
		return CODE_LESS;
	case ZYDIS_MNEMONIC_JNL:
	case ZYDIS_MNEMONIC_JNLE:
	case ZYDIS_MNEMONIC_JNB:
	case ZYDIS_MNEMONIC_JNBE:
	case ZYDIS_MNEMONIC_JNS:
		return CODE_GREATER;
	case ZYDIS_MNEMONIC_JP:
	case ZYDIS_MNEMONIC_JNP:
		return CODE_PARITY;
	default:
		return CODE_OTHER;
	}
}

static enum flags_use flags_use_of(const ZydisDecodedInstruction *decoded,
				   const ZydisDecodedOperand *operands)
{
	const ZydisAccessedFlags *flags = decoded->cpu_flags;

	if (decoded->meta.category == ZYDIS_CATEGORY_CMOV ||
	    decoded->meta.category == ZYDIS_CATEGORY_SETCC)
		return FLAGS_READ;
	if (!flags || !((flags->modified | flags->set_0 | flags->set_1) &
			(ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_CF)))
		return FLAGS_UNTOUCHED;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_TEST ||
	    (decoded->mnemonic == ZYDIS_MNEMONIC_CMP &&
	     operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE))
		return FLAGS_SET_BY_CONSTANT;
	return FLAGS_SET;
}

static bool may_test_truth(const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperand *operands)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CMP)
		return operands[0].size == 8 && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
			operands[1].imm.value.u <= 1);
	return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static enum effect memory_effect(const ZydisDecodedInstruction *decoded,
				 const ZydisDecodedOperand *operands)
{
	enum effect effect = EFFECT_NONE;

	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded->operand_count; operand++) {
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

static struct operation decode_operation(const uint8_t *code, const struct instruction *instruction,
					 bool is_64_bit)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, code, instruction->size, &decoded, operands)))
		return (struct operation){ 0 };
	if (instruction->kind == INSTRUCTION_CONDITIONAL)
		return (struct operation){ .effect = EFFECT_BRANCH,
					   .code = code_of(decoded.mnemonic) };
	return (struct operation){
		.effect = memory_effect(&decoded, operands),
		.flags = flags_use_of(&decoded, operands),
		.may_test_truth = may_test_truth(&decoded, operands),
		.tests_saved_byte = decoded.mnemonic == ZYDIS_MNEMONIC_TEST &&
				    operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
				    (operands[0].reg.value == ZYDIS_REGISTER_BL ||
				     (operands[0].reg.value >= ZYDIS_REGISTER_R12B &&
				      operands[0].reg.value <= ZYDIS_REGISTER_R15B)),
		.inverts_truth = decoded.mnemonic == ZYDIS_MNEMONIC_XOR &&
				 operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE,
	};
}

/* The key is the instruction's bytes, and above them its size and the mode. */
static struct operation look_up(struct operation_cache *cache, const uint8_t *code,
				const struct instruction *instruction, bool is_64_bit)
{
	uint64_t key = (uint64_t)(instruction->size << 1 | is_64_bit) << 56;
	size_t slot;

	if (instruction->size >= sizeof(key))
		return decode_operation(code, instruction, is_64_bit);
	memcpy(&key, code, instruction->size);
	slot = key * 0x9e3779b97f4a7c15 >> (64 - OPERATION_CACHE_BITS);
	if (cache->keys[slot] != key) {
		cache->keys[slot] = key;
		cache->operations[slot] = decode_operation(code, instruction, is_64_bit);
	}
	return cache->operations[slot];
}

struct operation operation_of(struct operation_cache *cache, const uint8_t *code,
			      const struct instruction *instruction, bool is_64_bit)
{
	switch (instruction->kind) {
	case INSTRUCTION_PLAIN:
	case INSTRUCTION_CONDITIONAL:
		return instruction->is_padding ? (struct operation){ 0 }
					       : look_up(cache, code, instruction, is_64_bit);
	case INSTRUCTION_JUMP:
	case INSTRUCTION_RETURN:
		return (struct operation){ .effect = EFFECT_JUMP };
	case INSTRUCTION_INDIRECT_JUMP:
		return (struct operation){ .effect = EFFECT_BRANCH };
	default:
		return (struct operation){ .effect = EFFECT_CALL, .flags = FLAGS_SET };
	}
}
