// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/wrappers.h"

#include "x86/instruction.h"

/* A ModRM byte of this form is followed by a distance from the instruction. */
#define MODRM_MASK 0xc7
#define MODRM_RELATIVE 0x05

/* What is the same in two copies of a function, wherever they lie. */
struct fingerprint {
	uint64_t digest;
	uint64_t callee;       /* of its last direct call or jump that leaves it, or 0 */
	unsigned int branches; /* apart from returns */
};

static void add_instruction(struct fingerprint *print, const struct instruction *instruction,
			    const uint8_t *bytes, uint64_t address,
			    const struct instance_range *part)
{
	const uint64_t target = address + instruction->size + instruction->displacement;

	print->branches +=
		instruction->kind != INSTRUCTION_PLAIN && instruction->kind != INSTRUCTION_RETURN;
	if (instruction->displacement) {
		const bool leaves = target < part->start || target >= part->end;

		print->callee = leaves ? target : print->callee;
		print->digest = digest_mix(digest_mix(print->digest, instruction->kind),
					   leaves ? target : 0);
		return;
	}
	for (unsigned int i = 0; i < instruction->size && !instruction->is_padding; i++) {
		print->digest = digest_mix(print->digest, bytes[i]);
		if (i && (bytes[i] & MODRM_MASK) == MODRM_RELATIVE)
			i += sizeof(int32_t);
	}
}

static struct fingerprint fingerprint_of(const struct subprogram *subprogram,
					 const struct image *image)
{
	struct fingerprint print = { 0 };

	FOR_EACH(const struct instance_range, part, subprogram->ranges) {
		size_t size = 0;
		const uint8_t *code = part->instance || part->start != subprogram->entry
					      ? NULL
					      : image_code_at(image, part->start, &size);
		struct instruction instruction;

		size = MIN(size, part->end - part->start);
		for (size_t at = 0;
		     code && at < size &&
		     instruction_decode(code + at, size - at, image->is_64_bit, &instruction);
		     at += instruction.size)
			add_instruction(&print, &instruction, code + at, part->start + at, part);
	}
	return print;
}

void wrappers_find_twins(struct subprogram *subprograms, size_t count, const struct image *image)
{
	g_autoptr(GHashTable) digests = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);

	for (struct subprogram *each = subprograms; each < subprograms + count; each++) {
		struct fingerprint print;

		if (!each->is_wrapper)
			continue;
		print = fingerprint_of(each, image);
		g_hash_table_add(digests, GSIZE_TO_POINTER(print.digest));
		if (print.branches == 1)
			g_hash_table_add(callees, GSIZE_TO_POINTER(print.callee));
	}
	for (struct subprogram *each = subprograms; each < subprograms + count; each++) {
		struct fingerprint print;

		if (each->is_wrapper || !each->ranges)
			continue;
		print = fingerprint_of(each, image);
		if (!g_hash_table_contains(digests, GSIZE_TO_POINTER(print.digest)))
			continue;
		each->has_twin = true;
		/* The wrapper is a copy, so what it calls is no twin. */
		g_hash_table_remove(callees, GSIZE_TO_POINTER(print.callee));
	}
	for (struct subprogram *each = subprograms; each < subprograms + count; each++) {
		each->has_twin |= each->is_wrapper ||
				  g_hash_table_contains(callees, GSIZE_TO_POINTER(each->entry));
		each->is_folded |= each->has_twin;
	}
}
