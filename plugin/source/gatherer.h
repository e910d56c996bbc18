/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_GATHERER_H
#define PTCOV_SOURCE_GATHERER_H

/* What the files that each gather one kind of evidence share. They see one subprogram at a time. */

#include "source/evidence.h"

/* Where an instruction or a mark lies in a parsed function. */
struct place {
	uint32_t copy; /* NO_INDEX if it lies in none */
	const struct token_run *run;
};

struct gatherer {
	struct evidence *evidence;
	const struct evidence_inputs *inputs;
	GHashTable *records; /* finds those of the evidence */

	const struct subprogram *subprogram;
	struct linked_function **functions; /* by instance */
	struct body body;
	uint32_t code;	/* the index of its struct machine_code, or NO_INDEX if it never ran */
	GArray *copies; /* uint32_t, by instance; NO_INDEX if its source is not parsed */
	GArray *places; /* struct place, by instruction */
	GHashTable *hidden_macros; /* from a struct token_run to one that takes its place */
	GHashTable *seen;	   /* the sites so far, for gatherer_add_once() */
};

static inline struct function_copy *gatherer_copy(const struct gatherer *gatherer, uint32_t index)
{
	return &g_array_index(gatherer->evidence->copies, struct function_copy, index);
}

static inline uint32_t copy_of_instance(const struct gatherer *gatherer, uint32_t instance)
{
	return g_array_index(gatherer->copies, uint32_t, instance);
}

static inline struct place place_of_instruction(const struct gatherer *gatherer, uint32_t index)
{
	return g_array_index(gatherer->places, struct place, index);
}

static inline uint32_t group_of(const struct position *position, uint64_t detail)
{
	return (position->line * 4093 + position->column) * 65599 + detail;
}

/* The place of @position, for code that belongs to @instance. */
struct place gatherer_place(const struct gatherer *gatherer, const struct position *position,
			    uint32_t instance);

/* Sets the place of each instruction. */
void gatherer_find_places(struct gatherer *gatherer);

/* The tokens of @copy that the instruction @index is from, itself or by an inlined call; or NULL.
 */
const struct token_run *gatherer_run_in(const struct gatherer *gatherer, uint32_t index,
					uint32_t copy);

void gatherer_add(struct gatherer *gatherer, struct site site);

/* Returns whether @site is the first of its group in its block and its instance. */
bool gatherer_is_first_in_block(struct gatherer *gatherer, const struct site *site);

/* Calls @add with a copy of @site for each instruction that counts the entries of @instance. */
void gatherer_list_entries(struct gatherer *gatherer, uint32_t instance, struct site site,
			   void (*add)(struct gatherer *, struct site, const void *),
			   const void *context);

/* Each of these is in the file of its name. */
void gather_hidden_macros(struct gatherer *gatherer);
void gather_statement_marks(struct gatherer *gatherer);
void gather_instructions(struct gatherer *gatherer);
void gather_calls(struct gatherer *gatherer);
void gather_jumps(struct gatherer *gatherer);
void gather_line_table(struct gatherer *gatherer, bool is_hidden);

#endif /* PTCOV_SOURCE_GATHERER_H */
