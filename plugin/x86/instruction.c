// SPDX-License-Identifier: GPL-2.0-only
#include "x86/instruction.h"

#include <glib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Decoding looks at no more bytes than this, whatever they are. */
#define LOOKED_AT 32

/* The form of an opcode: what follows it, and its enum instruction_kind. */
enum {
	IMMEDIATE_BYTES = 7,
	MODRM = 1 << 3,
	KIND_SHIFT = 4,
	IB = 1,
	IW = 2,
	IZ = 4,		    /* two bytes with an operand size of 16 bits, else four */
	IV = IZ | 1 << 7,   /* the same, but eight with REX.W */
	IRREGULAR = 1 << 8, /* decode_any() has more to do than look it up */
	PREFIX = IRREGULAR | 1 << 9,
	NOT_IN_64 = IRREGULAR | 1 << 10,
	UNDEFINED = IRREGULAR | 1 << 11,
};

#define KIND(name) (INSTRUCTION_##name << KIND_SHIFT)

/* add, or, adc, sbb, and, sub, xor and cmp each have six opcodes in a row. */
#define ARITHMETIC(first) [(first)...(first) + 3] = MODRM, [(first) + 4] = IB, [(first) + 5] = IZ

#define MAP_0F 0x100

/* clang-format off */
/* The one-byte map, then the two-byte map. An opcode that is left out stands alone. */
static const uint16_t forms[2 * MAP_0F] = {
	ARITHMETIC(0x00), ARITHMETIC(0x08), ARITHMETIC(0x10), ARITHMETIC(0x18),
	ARITHMETIC(0x20), ARITHMETIC(0x28), ARITHMETIC(0x30), ARITHMETIC(0x38),
	[0x06] = NOT_IN_64, [0x07] = NOT_IN_64, [0x0e] = NOT_IN_64, [0x0f] = UNDEFINED,
	[0x16] = NOT_IN_64, [0x17] = NOT_IN_64, [0x1e] = NOT_IN_64, [0x1f] = NOT_IN_64,
	[0x26] = PREFIX, [0x27] = NOT_IN_64, [0x2e] = PREFIX, [0x2f] = NOT_IN_64,
	[0x36] = PREFIX, [0x37] = NOT_IN_64, [0x3e] = PREFIX, [0x3f] = NOT_IN_64,
	[0x40 ... 0x4f] = NOT_IN_64, /* inc and dec, or REX */
	[0x60 ... 0x61] = NOT_IN_64, [0x62] = MODRM | NOT_IN_64, [0x63] = MODRM,
	[0x64 ... 0x67] = PREFIX,
	[0x68] = IZ, [0x69] = MODRM | IZ, [0x6a] = IB, [0x6b] = MODRM | IB,
	[0x70 ... 0x7f] = IB | KIND(CONDITIONAL),
	[0x80] = MODRM | IB, [0x81] = MODRM | IZ, [0x82] = MODRM | IB | NOT_IN_64,
	[0x83] = MODRM | IB, [0x84 ... 0x8e] = MODRM, [0x8f] = MODRM | IRREGULAR,
	[0x9a] = IZ | KIND(FAR) | NOT_IN_64,
	[0xa0 ... 0xa3] = IRREGULAR, [0xa8] = IB, [0xa9] = IZ,
	[0xb0 ... 0xb7] = IB, [0xb8 ... 0xbf] = IV,
	[0xc0 ... 0xc1] = MODRM | IB, [0xc2] = IW | KIND(RETURN), [0xc3] = KIND(RETURN),
	[0xc4 ... 0xc5] = MODRM | NOT_IN_64, [0xc6] = MODRM | IB, [0xc7] = MODRM | IZ,
	[0xc8] = IW + IB, [0xca] = IW | KIND(FAR), [0xcb ... 0xcc] = KIND(FAR),
	[0xcd] = IB | KIND(FAR), [0xce] = KIND(FAR) | NOT_IN_64, [0xcf] = KIND(FAR),
	[0xd0 ... 0xd3] = MODRM, [0xd4 ... 0xd5] = IB | NOT_IN_64, [0xd6] = NOT_IN_64,
	[0xd8 ... 0xdf] = MODRM,
	[0xe0 ... 0xe3] = IB | KIND(CONDITIONAL), [0xe4 ... 0xe7] = IB,
	[0xe8] = IZ | KIND(CALL), [0xe9] = IZ | KIND(JUMP), [0xea] = IZ | KIND(FAR) | NOT_IN_64,
	[0xeb] = IB | KIND(JUMP),
	[0xf0] = PREFIX, [0xf1] = KIND(FAR), [0xf2 ... 0xf3] = PREFIX,
	[0xf6 ... 0xf7] = MODRM | IRREGULAR, [0xfe] = MODRM, [0xff] = MODRM | IRREGULAR,

	[0x100] = MODRM, [0x101] = MODRM | IRREGULAR, [0x102 ... 0x103] = MODRM,
	[0x104] = UNDEFINED, [0x105] = KIND(FAR), [0x107] = KIND(FAR), [0x10a] = UNDEFINED,
	[0x10c] = UNDEFINED, [0x10d] = MODRM, [0x10f] = MODRM | IB, [0x110 ... 0x11f] = MODRM,
	[0x120 ... 0x123] = IB, /* a ModRM byte that always names a register */
	[0x124 ... 0x127] = UNDEFINED, [0x128 ... 0x12f] = MODRM,
	[0x134 ... 0x135] = KIND(FAR), [0x136] = UNDEFINED,
	[0x138] = MODRM | IRREGULAR, [0x139] = UNDEFINED, [0x13a] = MODRM | IB | IRREGULAR,
	[0x13b ... 0x13f] = UNDEFINED,
	[0x140 ... 0x16f] = MODRM, [0x170 ... 0x173] = MODRM | IB, [0x174 ... 0x176] = MODRM,
	[0x178] = MODRM | IRREGULAR, [0x179 ... 0x17f] = MODRM,
	[0x180 ... 0x18f] = IZ | KIND(CONDITIONAL), [0x190 ... 0x19f] = MODRM,
	[0x1a3] = MODRM, [0x1a4] = MODRM | IB, [0x1a5 ... 0x1a7] = MODRM,
	[0x1ab] = MODRM, [0x1ac] = MODRM | IB, [0x1ad ... 0x1b9] = MODRM,
	[0x1ba] = MODRM | IB, [0x1bb ... 0x1c1] = MODRM, [0x1c2] = MODRM | IB, [0x1c3] = MODRM,
	[0x1c4 ... 0x1c6] = MODRM | IB, [0x1c7] = MODRM, [0x1d0 ... 0x1ff] = MODRM,
};

/* By ModRM byte: its own size with the SIB byte and the displacement that it calls for. */
#define MODRM_ROW(size) size, size, size, size, (size) + 1, (size) == 1 ? 5 : (size), size, size
#define MODRM_ROWS(size) MODRM_ROW(size), MODRM_ROW(size), MODRM_ROW(size), MODRM_ROW(size), \
			 MODRM_ROW(size), MODRM_ROW(size), MODRM_ROW(size), MODRM_ROW(size)
static const uint8_t modrm_sizes[256] = {
	MODRM_ROWS(1), MODRM_ROWS(2), MODRM_ROWS(5), [0xc0 ... 0xff] = 1,
};
/* clang-format on */

INLINE unsigned int modrm_size(uint8_t modrm, uint8_t sib)
{
	/* A SIB byte without a base register is followed by a displacement instead. */
	return modrm_sizes[modrm] + 4 * (((modrm & 0xc7) | (sib & 7) << 8) == 0x504);
}

static unsigned int modrm_size_16(uint8_t modrm)
{
	if (modrm >= 0xc0)
		return 1;
	return (modrm & 0xc7) == 6 ? 3 : 1 + (modrm >> 6);
}

static unsigned int modrm_operation(uint8_t modrm)
{
	return modrm >> 3 & 7;
}

/* What has been read of an instruction. */
struct decoding {
	const uint8_t *at;
	bool is_64_bit;
	bool operand_size, address_size, f2, f3; /* prefixes */
	bool is_wide;				 /* REX.W or its like */
	uint8_t rex;
	bool is_unusual;
};

static void read_prefixes(struct decoding *decoding)
{
	for (const uint8_t *end = decoding->at + LONGEST_INSTRUCTION; decoding->at < end;
	     decoding->at++) {
		uint8_t byte = *decoding->at;
		bool is_rex = decoding->is_64_bit && (byte & 0xf0) == 0x40;

		if (!is_rex && (forms[byte] & PREFIX) != PREFIX)
			break;
		/* A REX prefix counts only if it is the last. */
		decoding->rex = is_rex ? byte : 0;
		decoding->operand_size |= byte == 0x66;
		decoding->address_size |= byte == 0x67;
		if (byte == 0xf2 || byte == 0xf3) {
			decoding->f2 = byte == 0xf2;
			decoding->f3 = byte == 0xf3;
		}
	}
	decoding->is_wide = decoding->rex & 8;
}

/* In group 3, only test has an immediate. */
static unsigned int group_3_form(uint8_t opcode, uint8_t modrm)
{
	if (modrm_operation(modrm) > 1)
		return MODRM;
	return MODRM | (opcode & 1 ? IZ : IB);
}

INLINE unsigned int group_5_form(uint8_t modrm)
{
	static const uint16_t by_operation[8] = {
		[2] = KIND(INDIRECT_CALL), [3] = KIND(FAR), [4] = KIND(INDIRECT_JUMP),
		[5] = KIND(FAR),	   [7] = UNDEFINED,
	};

	return MODRM | by_operation[modrm_operation(modrm)];
}

/* vmcall, vmlaunch and vmresume are far transfers, and so are the newer uiret, erets and eretu. */
static unsigned int group_7_form(struct decoding *decoding, uint8_t modrm)
{
	decoding->is_unusual |= modrm == 0xec || modrm == 0xca;
	if ((modrm == 0xec && decoding->f3) || (modrm == 0xca && (decoding->f2 || decoding->f3)))
		return MODRM | KIND(FAR);
	return MODRM | (modrm >= 0xc1 && modrm <= 0xc3 ? KIND(FAR) : 0);
}

/* The form of @opcode, an index into the table, once the decoding has moved past it. */
static unsigned int legacy_form(struct decoding *decoding, unsigned int opcode)
{
	unsigned int form = forms[opcode];

	switch (opcode) {
	case 0x9a:
	case 0xea:
		decoding->at += 2; /* a segment */
		break;
	case 0xa0 ... 0xa3:
		decoding->at += (decoding->is_64_bit ? 8 : 4) >> decoding->address_size;
		break;
	case 0xc7: /* xbegin, beside mov */
		decoding->is_unusual |= modrm_operation(*decoding->at) != 0;
		break;
	case MAP_0F + 0x0f: /* 3DNow! */
	case MAP_0F + 0x7a: /* unassigned */
	case MAP_0F + 0x7b:
	case MAP_0F + 0xa6: /* VIA's PadLock */
	case MAP_0F + 0xa7:
	case MAP_0F + 0xb9: /* ud1 */
	case MAP_0F + 0xff: /* ud0 */
		decoding->is_unusual = true;
		break;
	case 0xf6:
	case 0xf7:
		return group_3_form(opcode, *decoding->at);
	case 0xff:
		return group_5_form(*decoding->at);
	case MAP_0F + 0x01:
		return group_7_form(decoding, *decoding->at);
	case MAP_0F + 0x38:
	case MAP_0F + 0x3a:
		decoding->at++; /* the third byte of the opcode */
		break;
	case MAP_0F + 0x78:
		return decoding->operand_size || decoding->f2 ? MODRM | IW : MODRM;
	}
	return decoding->is_64_bit && (form & NOT_IN_64) == NOT_IN_64 ? UNDEFINED : form;
}

/* APX's prefix selects one of the two legacy maps. */
static unsigned int rex2_form(struct decoding *decoding)
{
	const uint16_t reserved_rows[] = { 1 << 0x4 | 1 << 0x7 | 1 << 0xa | 1 << 0xe,
					   1 << 0x3 | 1 << 0x8 };
	uint8_t payload = decoding->at[1], opcode = decoding->at[2];
	unsigned int map = payload >> 7, index = map * MAP_0F + opcode;

	decoding->at += 3;
	decoding->is_wide = payload & 8;
	if (index == 0xa1 && !decoding->is_wide) {
		decoding->at += 8;
		return KIND(INDIRECT_JUMP); /* jmpabs, whose target the CPU traces */
	}
	if (reserved_rows[map] >> (opcode >> 4) & 1 || (forms[index] & PREFIX) == PREFIX)
		return UNDEFINED;
	return legacy_form(decoding, index);
}

/* EVEX's map 4 has APX's versions of legacy instructions, mostly under their old opcodes. */
static unsigned int promoted_form(uint8_t opcode, uint8_t modrm)
{
	switch (opcode) {
	case 0x24: /* shld */
	case 0x2c: /* shrd */
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return MODRM | IB;
	case 0x69:
	case 0x81:
		return MODRM | IZ;
	case 0xf6:
	case 0xf7:
		return group_3_form(opcode, modrm);
	default:
		return MODRM;
	}
}

/* The form of the opcode that follows a VEX, EVEX or XOP prefix of @prefix_size bytes. */
static unsigned int vector_form(struct decoding *decoding, unsigned int prefix_size,
				unsigned int map)
{
	const uint8_t *prefix = decoding->at;
	uint8_t opcode = prefix[prefix_size];

	if (decoding->rex || decoding->operand_size || decoding->f2 || decoding->f3)
		return UNDEFINED;
	decoding->at += prefix_size + 1;
	switch (map) {
	case 1:
		if (opcode == 0x77)
			return 0; /* vzeroupper */
		return MODRM |
		       ((forms[MAP_0F + opcode] & (MODRM | IMMEDIATE_BYTES)) == (MODRM | IB));
	case 2:
	case 5:
	case 6:
	case 9:
		return MODRM;
	case 3:
	case 8:
		return MODRM | IB;
	case 4:
		decoding->is_wide = prefix[2] & 0x80;
		decoding->operand_size = (prefix[2] & 3) == 1;
		return prefix[0] == 0x62 ? promoted_form(opcode, *decoding->at) : UNDEFINED;
	case 7:
	case 10:
		return MODRM | IZ;
	default:
		return UNDEFINED;
	}
}

/* Moves past the opcode, with any prefix that selects its map, and returns its form. */
static unsigned int read_opcode(struct decoding *decoding)
{
	uint8_t first = decoding->at[0], second = decoding->at[1], map = second & 0x1f;
	/* In 32-bit code, these prefixes are bound, les and lds with a register for an operand. */
	bool may_be_vector = decoding->is_64_bit || second >= 0xc0;

	decoding->is_unusual = true;
	if (first == 0xc5 && may_be_vector)
		return vector_form(decoding, 2, 1);
	if (first == 0xc4 && may_be_vector)
		return vector_form(decoding, 3, map < 8 ? map : 0);
	if (first == 0x62 && may_be_vector)
		return vector_form(decoding, 4, map & 7);
	if (first == 0x8f && map >= 8)
		return vector_form(decoding, 3, map);
	if (first == 0xd5 && decoding->is_64_bit)
		return decoding->rex ? UNDEFINED : rex2_form(decoding);
	decoding->is_unusual = false;
	decoding->at += first == 0x0f ? 2 : 1;
	return legacy_form(decoding, first == 0x0f ? MAP_0F + second : first);
}

INLINE enum instruction_kind kind_of(unsigned int form)
{
	return form >> KIND_SHIFT & 7;
}

INLINE bool is_direct(enum instruction_kind kind)
{
	return kind >= INSTRUCTION_CONDITIONAL && kind <= INSTRUCTION_CALL;
}

/* A direct branch ends in a displacement of @bytes. */
INLINE void read_displacement(const uint8_t *code, unsigned int bytes,
			      struct instruction *instruction)
{
	unsigned int unused = 32 - 8 * bytes;
	uint32_t word;

	memcpy(&word, code + instruction->size - bytes, sizeof(word));
	instruction->displacement = (int32_t)(word << unused) >> unused;
	/* A call to the next instruction only fetches its address. */
	if (!instruction->displacement && instruction->kind == INSTRUCTION_CALL)
		instruction->kind = INSTRUCTION_JUMP;
}

static unsigned int immediate_size(const struct decoding *decoding, unsigned int form)
{
	if ((form & IMMEDIATE_BYTES) != IZ)
		return form & IMMEDIATE_BYTES;
	if (decoding->is_wide)
		return (form & IV) == IV ? 8 : 4;
	/* Intel's CPUs ignore the operand size of a near branch in 64-bit mode. */
	return decoding->operand_size && !(decoding->is_64_bit && is_direct(kind_of(form))) ? 2 : 4;
}

static bool is_padding(const struct decoding *decoding, const uint8_t *opcode)
{
	if (*opcode == 0x90)
		return !decoding->f3 && !(decoding->rex & 1); /* which make it pause and xchg */
	return *opcode == 0xcc || (opcode[0] == 0x0f && opcode[1] == 0x1f);
}

/* @code has LOOKED_AT bytes or more. */
static bool decode_any(const uint8_t *code, bool is_64_bit, struct instruction *instruction)
{
	struct decoding decoding = { .at = code, .is_64_bit = is_64_bit };
	unsigned int form, immediate;
	const uint8_t *opcode;

	read_prefixes(&decoding);
	opcode = decoding.at;
	form = read_opcode(&decoding);
	if (form & MODRM)
		decoding.at += decoding.address_size && !is_64_bit
				       ? modrm_size_16(decoding.at[0])
				       : modrm_size(decoding.at[0], decoding.at[1]);
	immediate = immediate_size(&decoding, form);
	if ((form & UNDEFINED) == UNDEFINED || decoding.at + immediate > code + LONGEST_INSTRUCTION)
		return false;

	*instruction = (struct instruction){
		.kind = kind_of(form),
		.size = decoding.at + immediate - code,
		.is_padding = is_padding(&decoding, opcode),
		.is_unusual = decoding.is_unusual,
	};
	if (is_direct(instruction->kind))
		read_displacement(code, immediate, instruction);
	return true;
}

bool instruction_decode(const uint8_t *code, size_t size, bool is_64_bit,
			struct instruction *instruction)
{
	uint8_t padded[LOOKED_AT] = { 0 };

	if (size < LOOKED_AT)
		code = memcpy(padded, code, size);
	return decode_any(code, is_64_bit, instruction) && instruction->size <= size;
}

/*
 * The size of a 64-bit instruction that has no prefix but REX, if its @form is not IRREGULAR. That
 * is nineteen in twenty. It takes no branch, since the CPU could not predict one.
 */
INLINE unsigned int common_size(const uint8_t *code, unsigned int *form)
{
	unsigned int has_rex, has_0f, is_wide;
	uint64_t bytes;

	memcpy(&bytes, code, sizeof(bytes));
	has_rex = (bytes & 0xf0) == 0x40;
	is_wide = (bytes & 0xf8) == 0x48;
	has_0f = ((bytes & 0xff) == 0x0f) | ((bytes & 0xfff0) == 0x0f40);
	bytes >>= 8 * (has_rex + has_0f);
	*form = forms[has_0f * MAP_0F + (bytes & 0xff)];
	return has_rex + has_0f + 1 + (modrm_size(bytes >> 8, bytes >> 16) & -(*form / MODRM & 1)) +
	       (*form & IMMEDIATE_BYTES) + 4 * (is_wide & *form >> 7);
}

bool instruction_decode_line(const uint8_t *code, size_t size, size_t limit, bool is_64_bit,
			     struct straight_line *line)
{
	const size_t common_end = is_64_bit && size >= LOOKED_AT ? size - LOOKED_AT : 0;
	unsigned int count = 0;
	size_t at = 0;

	line->last = (struct instruction){ .kind = INSTRUCTION_PLAIN };
	while (at < limit && count < STRAIGHT_LINE_MAX) {
		unsigned int form = IRREGULAR;
		unsigned int length = at < common_end ? common_size(code + at, &form) : 0;

		if (G_UNLIKELY(form & IRREGULAR)) {
			struct instruction instruction;

			if (!instruction_decode(code + at, size - at, is_64_bit, &instruction))
				break;
			line->last = instruction;
			length = instruction.size;
			form = instruction.kind << KIND_SHIFT;
		} else if (kind_of(form) != INSTRUCTION_PLAIN) {
			line->last = (struct instruction){ .kind = kind_of(form), .size = length };
			if (is_direct(kind_of(form)))
				read_displacement(code + at, form & IMMEDIATE_BYTES, &line->last);
		}
		line->sizes[count++] = length;
		at += length;
		if (kind_of(form) != INSTRUCTION_PLAIN)
			break;
	}
	line->count = count;
	line->size = at;
	return count;
}
