/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_JUMPS_H
#define PTCOV_SOURCE_JUMPS_H

/*
 * DWARF says neither which condition a jump tests, nor whether it is taken when that is true.
 * gather_jumps.c finds the jumps, and hands those of a switch or the like to gather_dispatch.c.
 * jump_pairing.c finds the condition of each other jump, with the help of jump_order.c in
 * unoptimised code, and jump_sense.c its sense.
 */

#include "source/gatherer.h"

/* Whether a jump divides the values around a condition's constant as the condition does. */
enum constant_match {
	MATCH_NONE,
	MATCH_RANGE,   /* the constant is one end of a range, whose other end is another's */
	MATCH_UNKNOWN, /* one of the two has no known constant */
	MATCH_TAKEN_IS_TRUE,
	MATCH_TAKEN_IS_FALSE,
};

/* A conditional jump of the machine, and the condition of the source that it tests. */
struct paired_jump {
	uint32_t copy;
	uint32_t statement; /* as in struct flow_condition */
	uint32_t instruction;
	uint32_t condition; /* or NO_CONDITION */
	uint32_t setter;    /* the instruction that set its flags, or NO_INDEX */
	enum constant_match match;
};

/* Orders jumps by copy, statement and address. */
int compare_jumps(const void *left, const void *right);

static inline const struct flow_graph *graph_of_jump(const struct gatherer *gatherer,
						     const struct paired_jump *jump)
{
	return gatherer_copy(gatherer, jump->copy)->function->graph;
}

static inline const struct flow_condition *condition_of_jump(const struct gatherer *gatherer,
							     const struct paired_jump *jump)
{
	return flow_condition(graph_of_jump(gatherer, jump), jump->condition);
}

enum constant_match match_constant(const struct body *body, const struct paired_jump *jump,
				   const struct comparison *comparison);

/* What is known so far of the jumps of one subprogram. */
struct jump_pairs {
	uint32_t *conditions; /* by instruction: the one that it tests, or NO_CONDITION */
	bool *in_dispatch;    /* by instruction */
	GHashTable *tested;   /* the conditions that have a jump, in each copy */
};

static inline void *jump_pairs_key(uint32_t copy, uint32_t condition)
{
	return GSIZE_TO_POINTER((uint64_t)copy << 32 | (condition + copy * 65599));
}

static inline void jump_pairs_note_tested(struct jump_pairs *pairs, uint32_t copy,
					  uint32_t condition)
{
	g_hash_table_add(pairs->tested, jump_pairs_key(copy, condition));
}

bool block_begins_loop(const struct body *body, const struct block *block);

/* The condition that the position of @jump suggests, or NO_CONDITION. */
uint32_t pair_by_position(const struct gatherer *gatherer, const struct paired_jump *jump);

bool condition_needs_jump(const struct gatherer *gatherer, const struct flow_condition *condition);

/* The end of the conditions of the statement that begins with the condition @first. */
static inline uint32_t end_of_statement(const struct flow_graph *graph, uint32_t first)
{
	uint32_t end = first;

	while (end < graph->conditions->len && flow_condition(graph, end)->statement == first)
		end++;
	return end;
}

/* Pairs the unoptimised @jumps of one statement by their order, if their number fits. */
void pair_in_order(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count);

/* Unpairs those of the unoptimised @jumps that test more than their own operand. */
void drop_tests_of_values(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count);

/* Corrects or drops the conditions of the sorted @jumps, which are all those of one statement. */
void pair_statement(const struct gatherer *gatherer, struct paired_jump *jumps, size_t count,
		    struct jump_pairs *pairs);

/*
 * If @root begins a dispatch at its condition, adds the evidence, and notes in @pairs which jumps
 * and conditions that has taken care of.
 */
void gather_dispatch(struct gatherer *gatherer, const struct paired_jump *root,
		     struct jump_pairs *pairs);

/*
 * Returns the enum site_flag for the sense of @jump. @conditions has, for each instruction, the
 * condition that it is paired with, or NO_CONDITION.
 */
uint8_t find_jump_sense(const struct gatherer *gatherer, const struct paired_jump *jump,
			const uint32_t *conditions);

/* Whether the flags of @jump come from a truth value that was computed, and not from a comparison.
 */
bool tests_computed_truth(const struct body *body, const struct paired_jump *jump);

#endif /* PTCOV_SOURCE_JUMPS_H */
