/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_MACHINE_FLOW_H
#define PTCOV_SOURCE_MACHINE_FLOW_H

/*
 * The counts of one subprogram's instructions, and where they do not add up. As many executions
 * should leave an instruction as come to it. Fewer do if a call never returned, or if the trace
 * has a gap; and more if a call returned twice, or the trace resumed there. Source mapping must
 * not take such a difference for the count of a statement.
 */

#include "cfg/body.h"
#include "counts/counts.h"

/* Instruction counts in address order. */
struct count_span {
	const struct instruction_count *counts;
	size_t length;
};

static inline struct count_span count_span_of(const GArray *instructions)
{
	return (struct count_span){ (struct instruction_count *)instructions->data,
				    instructions->len };
}

/* The part of @span from @start up to @end. */
struct count_span count_span_between(struct count_span span, uint64_t start, uint64_t end);

/* All that is kept of a subprogram's machine code. */
struct machine_code {
	struct address_range *ranges; /* its parts */
	struct machine_instruction *instructions;
	uint32_t range_count, instruction_count;
	bool is_unwatched; /* an address filter kept some of it out of the trace */
};

void machine_code_init(struct machine_code *code, const struct subprogram *subprogram);
void machine_code_add_instructions(struct machine_code *code, const struct body *body);
/* Makes @code a function of which only the first instruction, at @entry, is known. */
void machine_code_init_entry(struct machine_code *code, uint64_t entry);
void machine_code_clear(void *pointer);

bool machine_code_ran(const struct machine_code *code, struct count_span span);

/* Says that source mapping knows which statement the call at @index belongs to. */
void machine_code_place_call(struct machine_code *code, uint32_t index);

struct instruction_flow {
	uint64_t count, taken, not_taken;
	uint64_t jumped_to, switched_to; /* by direct jumps, and through a jump table */
	/* Of a call: how often it did not return, or else how often it returned without a call. */
	uint64_t left, came_back;
};

struct machine_flow {
	/* Executions that ended, or that began, elsewhere than at a call that has been placed. */
	uint64_t ended, began;
	uint64_t landings; /* of exceptions */
	struct instruction_flow instructions[];
};

/* Returns NULL if nothing of @code is in @span. Free the result with g_free(). */
struct machine_flow *machine_flow_new(const struct machine_code *code, struct count_span span);

#endif /* PTCOV_SOURCE_MACHINE_FLOW_H */
