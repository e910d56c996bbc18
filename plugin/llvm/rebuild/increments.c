// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the registers through each basic block that ran. A write to a counter counts if it is
 * known to add a constant; any other write, and any way to reach a counter that we cannot follow,
 * marks the counter as inexact.
 */
#include "llvm/rebuild/increments.h"

#include "base/array.h"
#include "base/util.h"
#include "counts/counts.h"
#include "x86/instruction.h"

#include <Zydis/Zydis.h>

#define REGISTERS 16
#define TABLE_ENTRIES_MAX 4096

struct value {
	enum {
		UNKNOWN,
		CONDITION, /* 0 or 1 */
		COUNTER,   /* what is in the counter now, plus .step */
		CHOICE,	   /* the same plus a condition */
	} kind;
	size_t counter;
	int64_t step;
};

static const struct value unknown = { .kind = UNKNOWN };

struct scan {
	const struct instrumented *binary;
	struct rebuilt_counter *counters;
	ZydisDecoder decoder;
	GHashTable *tables; /* the addresses that were searched for pointers to counters */

	struct value registers[REGISTERS];
	const struct value
		*start_holder; /* the register that just got the first counter's address */
	GHashTable *loaded;    /* the counters that this block has read and not yet written */

	const struct instruction_count *ran;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static void mark_inexact(struct scan *scan, size_t counter, enum inexactness reason)
{
	scan->counters[counter].inexact = MAX(scan->counters[counter].inexact, reason);
}

static void mark_bytes_inexact(struct scan *scan, uint64_t address, size_t size)
{
	for (size_t offset = 0, counter; offset < size; offset += sizeof(uint64_t))
		if (instrumented_counter_at(scan->binary, address + offset, &counter))
			mark_inexact(scan, counter, INEXACT_COMPUTED);
}

static struct value *register_value(struct scan *scan, ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NULL;
	return &scan->registers[whole - ZYDIS_REGISTER_RAX];
}

/* Finds the constant part of a memory operand's address, where that part is an address. */
static bool static_address(const struct scan *scan, const ZydisDecodedOperand *operand,
			   uint64_t *address)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || memory->segment == ZYDIS_REGISTER_FS ||
	    memory->segment == ZYDIS_REGISTER_GS)
		return false;
	*address = memory->disp.value;
	if (memory->base != ZYDIS_REGISTER_RIP)
		return scan->binary->has_fixed_addresses;
	*address += scan->ran->address + scan->ran->size;
	return true;
}

static bool is_direct(const ZydisDecodedOperand *operand)
{
	return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && !operand->mem.index &&
	       (!operand->mem.base || operand->mem.base == ZYDIS_REGISTER_RIP);
}

/* Whether @operand is exactly one counter. */
static bool is_counter(const struct scan *scan, const ZydisDecodedOperand *operand, size_t *counter)
{
	uint64_t address;

	return static_address(scan, operand, &address) && is_direct(operand) &&
	       operand->size == 64 && !(address % sizeof(uint64_t)) &&
	       instrumented_counter_at(scan->binary, address, counter);
}

static struct value operand_value(struct scan *scan, const ZydisDecodedOperand *operand)
{
	const struct value *value = NULL;
	size_t counter;

	if (is_counter(scan, operand, &counter))
		return (struct value){ COUNTER, counter, 0 };
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		value = register_value(scan, operand->reg.value);
	if (value && (operand->size == 64 || value->kind == CONDITION))
		return *value;
	return unknown;
}

static struct value plus(struct value value, int64_t step)
{
	if (value.kind != COUNTER)
		return unknown;
	value.step += step;
	return value;
}

static struct value sum(struct scan *scan)
{
	const ZydisDecodedOperand *source = &scan->operands[1];
	struct value left = operand_value(scan, &scan->operands[0]), right;

	if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return plus(left, scan->instruction.mnemonic == ZYDIS_MNEMONIC_SUB
					  ? -source->imm.value.s
					  : source->imm.value.s);
	right = operand_value(scan, source);
	/* Optimised code adds straight to memory, and has conditions that were whole statements. */
	if (scan->instruction.mnemonic == ZYDIS_MNEMONIC_ADD &&
	    scan->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
		if (left.kind == COUNTER && right.kind == CONDITION)
			return (struct value){ CHOICE, left.counter, 0 };
		if (left.kind == CONDITION && right.kind == COUNTER)
			return (struct value){ CHOICE, right.counter, 0 };
	}
	return unknown;
}

/* What the instruction writes to its first operand. */
static struct value result(struct scan *scan)
{
	const ZydisDecodedOperand *target = &scan->operands[0], *source = &scan->operands[1];
	const struct value *base;

	switch (scan->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		return operand_value(scan, source);
	case ZYDIS_MNEMONIC_INC:
		return plus(operand_value(scan, target), 1);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return sum(scan);
	case ZYDIS_MNEMONIC_LEA:
		base = register_value(scan, source->mem.base);
		if (base && !source->mem.index && target->size == 64 &&
		    scan->instruction.address_width == 64)
			return plus(*base, source->mem.disp.value);
		break;
	case ZYDIS_MNEMONIC_AND:
		if (target->size == 8 && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		    source->imm.value.u == 1)
			return (struct value){ .kind = CONDITION };
		break;
	default:
		break;
	}
	return unknown;
}

static void store(struct scan *scan, size_t counter, struct value value)
{
	bool is_own = value.kind >= COUNTER && value.counter == counter;
	bool is_exact = is_own && value.kind == COUNTER && value.step >= 0;
	uint64_t *count = &scan->counters[counter].count, added;

	if (!is_exact)
		mark_inexact(scan, counter,
			     is_own && value.kind == CHOICE ? INEXACT_CHOICE : INEXACT_COMPUTED);
	else if (__builtin_mul_overflow(scan->ran->count, value.step, &added))
		*count = UINT64_MAX;
	else
		*count = saturating_add(*count, added);

	g_hash_table_remove(scan->loaded, GSIZE_TO_POINTER(counter));
	for (struct value *held = scan->registers; held < scan->registers + REGISTERS; held++)
		if (held->kind >= COUNTER && held->counter == counter)
			*held = is_exact ? plus(*held, -value.step) : unknown;
}

/* The optimiser turns a switch whose cases only count into a table of pointers to counters. */
static void check_table(struct scan *scan, uint64_t address)
{
	uint64_t first;
	size_t counter;

	if (address % sizeof(uint64_t) ||
	    !g_hash_table_add(scan->tables, GSIZE_TO_POINTER(address)))
		return;
	first = instrumented_pointer_at(scan->binary, address);
	if (!instrumented_counter_at(scan->binary, first, &counter))
		return;
	/* One pointer alone is taken for a number that happens to look like one. */
	for (size_t i = 1; i < TABLE_ENTRIES_MAX; i++) {
		uint64_t next = instrumented_pointer_at(scan->binary, address + i * sizeof(next));

		if (!next)
			continue;
		if (!instrumented_counter_at(scan->binary, next, &counter))
			break;
		mark_bytes_inexact(scan, first, 1);
		mark_bytes_inexact(scan, next, 1);
	}
}

/*
 * The address of the first counter is also where the section before it ends. LLVM's runtime returns
 * it and the C runtime compares it, at once; anything else may be a way to that counter.
 */
static void check_use_of_start(struct scan *scan)
{
	const ZydisDecodedOperand *target = &scan->operands[0];
	ZydisMnemonic mnemonic = scan->instruction.mnemonic;
	bool compares = (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_SUB) &&
			target->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			register_value(scan, target->reg.value) == scan->start_holder;

	if (!scan->start_holder || mnemonic == ZYDIS_MNEMONIC_LEA || mnemonic == ZYDIS_MNEMONIC_POP)
		return;
	if (!compares && mnemonic != ZYDIS_MNEMONIC_RET)
		mark_inexact(scan, 0, INEXACT_COMPUTED);
	scan->start_holder = NULL;
}

static void take_address(struct scan *scan, uint64_t address)
{
	bool is_plain_load = scan->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
			     (scan->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ||
			      scan->instruction.mnemonic == ZYDIS_MNEMONIC_LEA);
	size_t counter;

	if (!instrumented_counter_at(scan->binary, address, &counter))
		check_table(scan, address);
	else if (address == scan->binary->address && is_plain_load)
		scan->start_holder = register_value(scan, scan->operands[0].reg.value);
	else
		mark_inexact(scan, counter, INEXACT_COMPUTED);
}

/* Non-PIE code loads an address as it loads a number. */
static bool is_address_constant(const struct scan *scan, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && scan->binary->has_fixed_addresses &&
	       scan->instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       !(operand->imm.value.u % sizeof(uint64_t));
}

static void apply(struct scan *scan, const ZydisDecodedOperand *operand, struct value value)
{
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	uint64_t address;
	size_t counter;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		struct value *held = register_value(scan, operand->reg.value);

		if (held && writes)
			*held = value;
	} else if (is_counter(scan, operand, &counter)) {
		if (writes)
			store(scan, counter, value);
		else
			g_hash_table_add(scan->loaded, GSIZE_TO_POINTER(counter));
	} else if (static_address(scan, operand, &address)) {
		if (is_direct(operand))
			mark_bytes_inexact(scan, address, operand->size / 8);
		else
			take_address(scan, address);
	} else if (is_address_constant(scan, operand)) {
		take_address(scan, operand->imm.value.u);
	}
}

/* If control @goes_on, a counter that is still in a register counts where we cannot see it. */
static void end_block(struct scan *scan, bool goes_on)
{
	GHashTableIter iterator;
	void *counter;

	memset(scan->registers, 0, sizeof(scan->registers));
	if (!g_hash_table_size(scan->loaded))
		return;
	g_hash_table_iter_init(&iterator, scan->loaded);
	while (goes_on && g_hash_table_iter_next(&iterator, &counter, NULL))
		mark_inexact(scan, GPOINTER_TO_SIZE(counter), INEXACT_COMPUTED);
	g_hash_table_remove_all(scan->loaded);
}

static void follow(struct scan *scan)
{
	size_t size;
	const uint8_t *code = image_code_at(scan->binary->image, scan->ran->address, &size);
	struct value value;

	if (!code || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&scan->decoder, code, size,
							  &scan->instruction, scan->operands))) {
		end_block(scan, true);
		return;
	}
	check_use_of_start(scan);
	value = result(scan);
	for (size_t i = 0; i < scan->instruction.operand_count; i++)
		apply(scan, &scan->operands[i], i ? unknown : value);
	if (scan->instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		end_block(scan, true);
}

static GHashTable *find_jump_targets(const struct image *image, const GArray *instructions)
{
	GHashTable *targets = g_hash_table_new(NULL, NULL);

	FOR_EACH(const struct instruction_count, ran, instructions) {
		size_t size;
		const uint8_t *code = image_code_at(image, ran->address, &size);
		struct instruction jump;

		if (code && instruction_decode(code, size, true, &jump) &&
		    (jump.kind == INSTRUCTION_JUMP || jump.kind == INSTRUCTION_CONDITIONAL))
			g_hash_table_add(targets, GSIZE_TO_POINTER(ran->address + jump.size +
								   jump.displacement));
	}
	return targets;
}

struct rebuilt_counter *increments_count(const struct instrumented *binary,
					 const GArray *instructions, bool has_gaps)
{
	g_autoptr(GHashTable) targets =
		has_gaps ? find_jump_targets(binary->image, instructions) : NULL;
	g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
	struct scan scan = {
		.binary = binary,
		.counters = g_new0(struct rebuilt_counter, binary->counter_count),
		.tables = tables,
		.loaded = loaded,
	};

	ZydisDecoderInit(&scan.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	FOR_EACH(const struct instruction_count, ran, instructions) {
		/* Only a jump, or a gap, lets an instruction run more often than the one before. */
		if (scan.ran && ran->address != scan.ran->address + scan.ran->size)
			end_block(&scan, false);
		else if (scan.ran && ran->count > scan.ran->count &&
			 (!targets ||
			  g_hash_table_contains(targets, GSIZE_TO_POINTER(ran->address))))
			end_block(&scan, true);
		scan.ran = ran;
		follow(&scan);
	}
	return scan.counters;
}
