// SPDX-License-Identifier: GPL-2.0-only
#include "x86/instruction.h"

#include <Zydis/Zydis.h>

static enum instruction_kind two_byte_kind(const ZydisDecodedInstruction *decoded)
{
	if ((decoded->opcode & 0xf0) == 0x80)
		return INSTRUCTION_CONDITIONAL;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_VMCALL:
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return INSTRUCTION_FAR;
	default:
		return INSTRUCTION_PLAIN;
	}
}

static enum instruction_kind group_5_kind(unsigned int operation)
{
	switch (operation) {
	case 2:
		return INSTRUCTION_INDIRECT_CALL;
	case 4:
		return INSTRUCTION_INDIRECT_JUMP;
	case 3:
	case 5:
		return INSTRUCTION_FAR;
	default:
		return INSTRUCTION_PLAIN;
	}
}

/* Goes by the opcode, because Zydis's minimal mode leaves the branch category out. */
static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return INSTRUCTION_PLAIN;
	if (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F)
		return two_byte_kind(decoded);
	if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
		return INSTRUCTION_PLAIN;

	switch (decoded->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return INSTRUCTION_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return INSTRUCTION_JUMP;
	case 0xe8:
		/* A call to the next instruction only fetches its address. */
		return decoded->raw.imm[0].value.s ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
	case 0xc2:
	case 0xc3:
		return INSTRUCTION_RETURN;
	case 0x9a:
	case 0xca ... 0xcf:
	case 0xea:
	case 0xf1:
		return INSTRUCTION_FAR;
	case 0xff:
		return group_5_kind(decoded->raw.modrm.reg);
	default:
		return INSTRUCTION_PLAIN;
	}
}

bool instruction_decode(const uint8_t *code, size_t size, bool is_64_bit,
			struct instruction *instruction)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)))
		return false;

	*instruction = (struct instruction){
		.kind = kind_of(&decoded),
		.size = decoded.length,
		.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
			      decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
		.displacement = decoded.raw.imm[0].is_relative ? decoded.raw.imm[0].value.s : 0,
	};
	return true;
}
