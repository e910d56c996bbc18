// SPDX-License-Identifier: GPL-2.0-only
#include "dlfilter/stretches.h"

#include "base/array.h"
#include "x86/instruction.h"

struct stretches {
	GHashTable *known; /* a set of struct known_stretch */
	bool is_64_bit;
};

struct known_stretch {
	struct stretch stretch;
	uint64_t runs;
	GArray *steps; /* struct step; NULL if the code does not fit */
};

/* One instruction of a stretch. */
struct step {
	uint8_t size;
	bool taken, not_taken;
};

static guint stretch_hash(const void *key)
{
	const struct stretch *stretch = key;

	return stretch->start * 8191 + stretch->last + stretch->end;
}

static gboolean stretch_equal(const void *a, const void *b)
{
	const struct stretch *first = a, *second = b;

	return first->start == second->start && first->last == second->last &&
	       first->end == second->end;
}

static void known_stretch_free(void *data)
{
	struct known_stretch *known = data;

	g_clear_pointer(&known->steps, g_array_unref);
	g_free(known);
}

struct stretches *stretches_new(bool is_64_bit)
{
	struct stretches *stretches = g_new(struct stretches, 1);

	stretches->known =
		g_hash_table_new_full(stretch_hash, stretch_equal, known_stretch_free, NULL);
	stretches->is_64_bit = is_64_bit;
	return stretches;
}

void stretches_free(struct stretches *stretches)
{
	g_hash_table_unref(stretches->known);
	g_free(stretches);
}

bool stretches_repeat(struct stretches *stretches, const struct stretch *stretch)
{
	struct known_stretch *known = g_hash_table_lookup(stretches->known, stretch);

	if (known)
		known->runs++;
	return known;
}

static void add_last_step(GArray *steps, const struct instruction *last, enum stretch_end end)
{
	bool is_conditional = last->kind == INSTRUCTION_CONDITIONAL;
	struct step step = { last->size, is_conditional && end == END_TAKEN,
			     is_conditional && end == END_NOT_TAKEN };

	if (end != END_RUN_IF_JUMP || last->kind == INSTRUCTION_JUMP ||
	    last->kind == INSTRUCTION_INDIRECT_JUMP)
		g_array_append_val(steps, step);
}

static GArray *walk(const struct stretch *stretch, const uint8_t *code, size_t size, bool is_64_bit)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
	uint64_t offset = 0, last = stretch->last - stretch->start;
	struct instruction instruction;

	for (; offset < last; offset += instruction.size) {
		struct step step = { 0 };

		if (!instruction_decode(code + offset, size - offset, is_64_bit, &instruction))
			return NULL;
		step.size = instruction.size;
		step.not_taken = instruction.kind == INSTRUCTION_CONDITIONAL;
		if (!step.not_taken && instruction.kind != INSTRUCTION_PLAIN)
			return NULL;
		g_array_append_val(steps, step);
	}
	if (offset != last)
		return NULL;
	if (stretch->end != END_NOT_RUN &&
	    instruction_decode(code + offset, size - offset, is_64_bit, &instruction))
		add_last_step(steps, &instruction, stretch->end);
	return g_steal_pointer(&steps);
}

void stretches_add(struct stretches *stretches, const struct stretch *stretch, const uint8_t *code,
		   size_t size)
{
	struct known_stretch *known = g_new(struct known_stretch, 1);

	known->stretch = *stretch;
	known->runs = 1;
	known->steps = code ? walk(stretch, code, size, stretches->is_64_bit) : NULL;
	g_hash_table_add(stretches->known, known);
}

static void add_steps(GArray *instructions, const struct known_stretch *known)
{
	uint64_t address = known->stretch.start, runs = known->runs;

	FOR_EACH(const struct step, step, known->steps) {
		struct instruction_count count = { address, runs, step->taken ? runs : 0,
						   step->not_taken ? runs : 0, step->size };

		g_array_append_val(instructions, count);
		address += step->size;
	}
}

GArray *stretches_instructions(const struct stretches *stretches, uint64_t *misfits)
{
	GArray *instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));

	FOR_EACH_VALUE(const struct known_stretch, known, stretches->known) {
		if (known->steps)
			add_steps(instructions, known);
		else
			*misfits += known->runs;
	}
	g_array_sort(instructions, array_compare_addresses);
	return instructions;
}
