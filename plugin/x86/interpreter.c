// SPDX-License-Identifier: GPL-2.0-only
#include "x86/interpreter.h"

#include <Zydis/Zydis.h>
#include <glib.h>

#define MAX_VALUES 16
#define CACHE_SIZE 61
#define MIN_TABLE_SCALE 4

struct decoded {
	const uint8_t *code;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct known_value {
	struct storage storage;
	uint64_t value;
	unsigned int bits; /* how many of the lowest are known */
};

struct interpreter {
	ZydisDecoder decoder;
	const struct decoded *current;

	struct known_value values[MAX_VALUES];
	size_t value_count;
	bool knows_flags, zero, carry, sign, overflow;
	bool knows_index;
	uint64_t index;

	/* The same few instructions are run for one value after another, and Zydis is slow. */
	struct decoded cache[CACHE_SIZE];
};

struct interpreter *interpreter_new(bool is_64_bit)
{
	struct interpreter *interpreter = g_new0(struct interpreter, 1);

	ZydisDecoderInit(&interpreter->decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return interpreter;
}

void interpreter_load(struct interpreter *interpreter, const uint8_t *code, size_t size)
{
	struct decoded *decoded = &interpreter->cache[(uintptr_t)code % CACHE_SIZE];

	if (decoded->code != code &&
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&interpreter->decoder, code, size,
					       &decoded->instruction, decoded->operands)))
		*decoded = (struct decoded){ 0 };
	decoded->code = code;
	interpreter->current = decoded;
}

/* AL, AH, AX, EAX and RAX all have one number. Other kinds of register have 0. */
static uint8_t register_number(ZydisRegister name)
{
	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
		       ? name - ZYDIS_REGISTER_RAX + 1
		       : 0;
}

static bool find_storage(const struct decoded *decoded, const ZydisDecodedOperand *operand,
			 struct storage *storage)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		*storage = (struct storage){ .base = register_number(operand->reg.value) };
		return storage->base;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return false;
	*storage =
		(struct storage){ operand->mem.disp.value, register_number(operand->mem.base),
				  register_number(operand->mem.index), operand->mem.scale, true };
	/* Where the code lies in our memory tells such addresses apart as well as its own would. */
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		storage->displacement += (intptr_t)decoded->code + decoded->instruction.length;
	return true;
}

static bool same_storage(const struct storage *a, const struct storage *b)
{
	return a->is_memory == b->is_memory && a->base == b->base && a->index == b->index &&
	       a->scale == b->scale && a->displacement == b->displacement;
}

/* Whether writing to @written changes what @storage holds, or which memory it names. */
static bool overwrites(const struct storage *written, const struct storage *storage)
{
	return same_storage(written, storage) ||
	       (!written->is_memory &&
		(written->base == storage->base || written->base == storage->index));
}

static bool is_high_byte(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static bool find_table_index(const struct decoded *decoded, struct storage *index)
{
	for (int i = 0; i < decoded->instruction.operand_count_visible; i++) {
		if (find_storage(decoded, &decoded->operands[i], index) &&
		    index->scale >= MIN_TABLE_SCALE) {
			*index = (struct storage){ .base = index->index };
			return true;
		}
	}
	return false;
}

bool interpreter_find_subject(const struct interpreter *interpreter, struct storage *subject)
{
	const struct decoded *decoded = interpreter->current;
	const ZydisDecodedOperand *left = &decoded->operands[0], *right = left + 1;
	struct storage other;

	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_ADD:
		return right->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !is_high_byte(left) &&
		       find_storage(decoded, left, subject);
	case ZYDIS_MNEMONIC_TEST:
		return find_storage(decoded, left, subject) &&
		       find_storage(decoded, right, &other) && same_storage(subject, &other);
	default:
		return find_table_index(decoded, subject);
	}
}

static bool is_copy(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	       mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
	       mnemonic == ZYDIS_MNEMONIC_CDQE;
}

static bool changes(const struct decoded *decoded, const struct storage *storage)
{
	struct storage written;

	for (int i = 0; i < decoded->instruction.operand_count; i++)
		if (decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    find_storage(decoded, &decoded->operands[i], &written) &&
		    overwrites(&written, storage))
			return true;
	return decoded->instruction.meta.category == ZYDIS_CATEGORY_CALL ||
	       !decoded->instruction.length;
}

enum value_origin interpreter_trace_back(const struct interpreter *interpreter,
					 struct storage *storage)
{
	const struct decoded *decoded = interpreter->current;
	const ZydisDecodedOperand *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	struct storage source;

	if (!changes(decoded, storage))
		return ORIGIN_EARLIER;
	if (!find_storage(decoded, decoded->operands, &source) || !same_storage(&source, storage))
		return ORIGIN_OTHER;
	if (decoded->instruction.meta.category == ZYDIS_CATEGORY_SETCC)
		return ORIGIN_TRUTH;
	if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC ||
	    ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
	      mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_OR) &&
	     from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE))
		return ORIGIN_ADJUSTED;
	if ((!is_copy(mnemonic) && mnemonic != ZYDIS_MNEMONIC_LEA) || is_high_byte(from) ||
	    !find_storage(decoded, from, &source) ||
	    (mnemonic == ZYDIS_MNEMONIC_LEA && (!source.base || source.index)))
		return ORIGIN_OTHER;
	*storage = is_copy(mnemonic) ? source : (struct storage){ .base = source.base };
	return is_copy(mnemonic) ? ORIGIN_COPY : ORIGIN_ADJUSTED;
}

void interpreter_assume(struct interpreter *interpreter, const struct storage *subject,
			int64_t value)
{
	interpreter->values[0] = (struct known_value){ *subject, value, 64 };
	interpreter->value_count = 1;
	interpreter->knows_flags = interpreter->knows_index = false;
}

static uint64_t low_bits(uint64_t value, unsigned int bits)
{
	return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

static bool look_up(const struct interpreter *interpreter, const struct storage *storage,
		    unsigned int bits, uint64_t *value)
{
	for (size_t i = 0; i < interpreter->value_count; i++) {
		const struct known_value *known = &interpreter->values[i];

		if (same_storage(&known->storage, storage)) {
			*value = low_bits(known->value, bits);
			return known->bits >= bits;
		}
	}
	return false;
}

static bool read_operand(const struct interpreter *interpreter, int index, uint64_t *value)
{
	const ZydisDecodedOperand *operand = &interpreter->current->operands[index];
	struct storage storage;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*value = operand->imm.value.u;
		return true;
	}
	if (is_high_byte(operand) || !find_storage(interpreter->current, operand, &storage))
		return false;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
		return look_up(interpreter, &storage, operand->size, value);
	if (storage.index ||
	    !look_up(interpreter, &(struct storage){ .base = storage.base }, 64, value))
		return false;
	*value += storage.displacement;
	return true;
}

/* Gives the result of an instruction with two operands, and sets the flags if it does. */
static bool compute(struct interpreter *interpreter, uint64_t left, uint64_t right,
		    uint64_t *result)
{
	unsigned int bits = interpreter->current->operands[0].size;
	uint64_t top = UINT64_C(1) << (bits - 1);

	right = low_bits(right, bits);
	interpreter->carry = interpreter->overflow = false;
	switch (interpreter->current->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		*result = low_bits(left + right, bits);
		interpreter->carry = *result < left;
		interpreter->overflow = ~(left ^ right) & (left ^ *result) & top;
		break;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_DEC:
		*result = low_bits(left - right, bits);
		interpreter->carry = left < right;
		interpreter->overflow = (left ^ right) & (left ^ *result) & top;
		break;
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_TEST:
		*result = left & right;
		break;
	case ZYDIS_MNEMONIC_OR:
		*result = left | right;
		break;
	case ZYDIS_MNEMONIC_SHL:
		*result = low_bits(left << (right & (MAX(bits, 32) - 1)), bits);
		break;
	case ZYDIS_MNEMONIC_SHR:
		*result = left >> (right & (MAX(bits, 32) - 1));
		break;
	case ZYDIS_MNEMONIC_BT:
		*result = left;
		interpreter->carry = left >> right % bits & 1;
		break;
	default:
		return false;
	}
	interpreter->zero = !*result;
	interpreter->sign = *result & top;
	return true;
}

/* Returns whether the instruction's result is known. */
static bool evaluate(struct interpreter *interpreter, uint64_t *result)
{
	const struct decoded *decoded = interpreter->current;
	const ZydisAccessedFlags *flags = decoded->instruction.cpu_flags;
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	uint64_t left, right = 1;

	if (is_copy(mnemonic) || mnemonic == ZYDIS_MNEMONIC_LEA) {
		unsigned int unused = 64 - decoded->operands[1].size;

		if (!read_operand(interpreter, 1, result))
			return false;
		if (mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
		    mnemonic == ZYDIS_MNEMONIC_CDQE)
			*result = (int64_t)(*result << unused) >> unused;
		return true;
	}
	if (flags && !(flags->modified | flags->set_0 | flags->set_1 | flags->undefined))
		return false;
	interpreter->knows_flags = decoded->instruction.operand_count_visible &&
				   decoded->operands[0].size && decoded->operands[0].size <= 64 &&
				   read_operand(interpreter, 0, &left) &&
				   (decoded->instruction.operand_count_visible == 1 ||
				    read_operand(interpreter, 1, &right)) &&
				   compute(interpreter, left, right, result);
	return interpreter->knows_flags;
}

void interpreter_run(struct interpreter *interpreter)
{
	const struct decoded *decoded = interpreter->current;
	const ZydisDecodedOperand *to = decoded->operands;
	struct known_value result = { .bits = to->size };
	struct storage index;
	bool is_known;

	if (find_table_index(decoded, &index))
		interpreter->knows_index = look_up(interpreter, &index, 32, &interpreter->index);
	is_known = evaluate(interpreter, &result.value);
	for (size_t i = interpreter->value_count; i--;)
		if (changes(decoded, &interpreter->values[i].storage))
			interpreter->values[i] = interpreter->values[--interpreter->value_count];
	if (!is_known || !(to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) || is_high_byte(to) ||
	    !find_storage(decoded, to, &result.storage) || interpreter->value_count == MAX_VALUES)
		return;
	result.value = low_bits(result.value, result.bits);
	/* Writing the lower half of a register clears the upper one. */
	if (!result.storage.is_memory && result.bits == 32)
		result.bits = 64;
	interpreter->values[interpreter->value_count++] = result;
}

bool interpreter_decides(const struct interpreter *interpreter, bool *is_taken)
{
	/* The low bits of a jump's opcode choose one of these, and whether to negate it. */
	const bool conditions[] = {
		interpreter->overflow,
		interpreter->carry,
		interpreter->zero,
		interpreter->carry || interpreter->zero,
		interpreter->sign,
		false, /* parity, which only comparisons of floating-point numbers use */
		interpreter->sign != interpreter->overflow,
		interpreter->sign != interpreter->overflow || interpreter->zero,
	};
	uint8_t opcode = interpreter->current->instruction.opcode;

	*is_taken = conditions[opcode >> 1 & 7] != (opcode & 1);
	return interpreter->knows_flags && (opcode >> 4 == 7 || opcode >> 4 == 8);
}

bool interpreter_table_index(const struct interpreter *interpreter, uint64_t *index)
{
	*index = interpreter->index;
	return interpreter->knows_index;
}
