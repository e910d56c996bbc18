/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CFG_BODY_H
#define PTCOV_CFG_BODY_H

#include "cfg/callees.h"
#include "dwarf/sections.h"
#include "dwarf/unit_lines.h"
#include "x86/effect.h"

#define NO_INDEX UINT32_MAX

/* What is known of an image's code as a whole. It is only read, from any thread. */
struct code_facts {
	const struct image *image;
	uint64_t code_start;
	GArray *symbols;      /* struct image_symbol */
	GArray *landing_pads; /* uint64_t */
	struct callees *callees;
	struct section constants; /* .rodata, which has the jump tables */
};

enum producer {
	PRODUCER_GCC_C,
	PRODUCER_GCC_CXX, /* or any other language, and LTO */
	PRODUCER_CLANG,
	PRODUCER_ASSEMBLER,
	PRODUCER_OTHER,
};

static inline bool producer_is_gcc(enum producer producer)
{
	return producer == PRODUCER_GCC_C || producer == PRODUCER_GCC_CXX;
}

/* How a compiler describes its code, which decides the rule for lines. */
enum dialect {
	DIALECT_PLAIN,	   /* unoptimised, or assembly: the code follows the source */
	DIALECT_MARKERS,   /* optimised, with a row where each statement begins */
	DIALECT_SCHEDULED, /* optimised; only the instructions have positions */
};

/* A function of the source. */
struct declaration {
	const char *name;
	struct position position;
	bool has_linkage_name;
	bool is_artificial; /* the compiler made it up, though it may hold the user's statements */
	bool is_implicit;   /* it holds none: an implicit member, a static initialiser, a wrapper */
};

/* The out-of-line function, which is instance 0, or a copy that was inlined into it. */
struct instance {
	struct declaration declaration;
	struct position call;
	uint32_t parent;
	uint64_t entry_address;
	uint32_t entry;			   /* an instruction, or NO_INDEX */
	uint32_t first_start, start_count; /* see struct body */
	uint32_t end_line;		   /* the last that has code */
	const void *has_call_of; /* scratch: the line being counted, if it makes a call here */
	bool lacks_markers;	 /* as g++'s templates do */
	bool is_call;		 /* otherwise the rest of a function that gcc split in two */
};

/* Whether passing its entry is a call of a function that the user wrote. */
static inline bool instance_is_entered(const struct instance *instance)
{
	return instance->is_call && instance->start_count && instance->declaration.name &&
	       !instance->declaration.is_artificial;
}

struct instance_range {
	uint64_t start, end;
	uint32_t instance;
};

struct body_instruction {
	uint64_t address;
	struct position position;
	uint32_t block;
	uint32_t instance; /* the innermost */
	uint32_t target;   /* the instruction that it may jump to, or NO_INDEX */
	enum callee_role callee;
	enum effect effect; /* known only in optimised code */
	struct instruction decoded;
	bool is_negated;   /* a conditional jump such as jne or jge, rather than je or jl */
	bool is_generated; /* the compiler made it for itself, so it speaks for no line */
};

struct body_row {
	uint32_t instruction;
	struct position position;
	bool is_statement;
};

enum {
	EDGE_FALL,
	EDGE_JUMP,
	EDGE_KINDS,
	EDGE_CASE, /* through a jump table; a block may have many, which share one count */
};

/* One way out of a jump table. */
struct switch_case {
	uint32_t jump, target; /* instructions */
};

/* Straight code. Calls that return do not end a block. */
struct block {
	uint32_t first, last;		 /* instructions */
	uint32_t next[EDGE_KINDS];	 /* blocks, or NO_INDEX */
	uint32_t first_call;		 /* an instruction of optimised code, or NO_INDEX */
	uint32_t first_case, case_count; /* see struct body */
	uint32_t first_edge;		 /* of the list of those into it, or NO_INDEX */
	uint32_t dominator;	 /* the nearest block that every path to it passes, or NO_INDEX */
	const void *has_code_of; /* scratch: the line being counted, if it has code here */
	const struct body_row *last_statement; /* that gcc marked in it, or NULL */
	uint32_t rank;			       /* see struct body */
	enum effect effect;		       /* the strongest */
	uint8_t callees;		       /* a bit for each enum callee_role */
	bool is_landing_pad;
	bool is_cleanup; /* runs only while an exception passes through */
};

struct edge {
	uint32_t from; /* a block */
	uint32_t kind;
	uint32_t next; /* edge into the same block, or NO_INDEX */
};

/* The machine code of one out-of-line function, with all its parts. Reused for the next one. */
struct body {
	enum dialect dialect;
	enum producer producer;
	bool has_other_copies; /* that were inlined */
	bool has_tail_call;    /* or a jump that may be one */
	bool is_specialized;   /* a clone that serves only some calls */

	GArray *instances;    /* struct instance; parents come first */
	GArray *ranges;	      /* struct instance_range, in the order of the instances */
	GArray *instructions; /* struct body_instruction, by address */
	GArray *rows;	      /* struct body_row, in the line table's order */
	GArray *blocks;	      /* struct block, by address */
	GArray *edges;	      /* struct edge */
	GArray *cases;	      /* struct switch_case; those of one jump are together */
	GArray *starts;	      /* uint32_t: the instructions at which control enters each instance */
	GArray *order;	      /* uint32_t: the blocks by rank. Only a loop leads to a lower rank. */
};

static inline struct instance *body_instance(const struct body *body, uint32_t index)
{
	return &g_array_index(body->instances, struct instance, index);
}

static inline struct body_instruction *body_instruction(const struct body *body, uint32_t index)
{
	return &g_array_index(body->instructions, struct body_instruction, index);
}

static inline struct block *body_block(const struct body *body, uint32_t index)
{
	return &g_array_index(body->blocks, struct block, index);
}

static inline struct block *body_block_of(const struct body *body, uint32_t instruction)
{
	return body_block(body, body_instruction(body, instruction)->block);
}

static inline uint32_t body_start(const struct body *body, const struct instance *instance,
				  uint32_t index)
{
	return g_array_index(body->starts, uint32_t, instance->first_start + index);
}

static inline bool body_starts_in_cleanup(const struct body *body, uint32_t instance)
{
	uint32_t entry = body_instance(body, instance)->entry;

	return entry != NO_INDEX && body_block_of(body, entry)->is_cleanup;
}

/* Whether @instance is @outer or was inlined into it. */
static inline bool body_is_within(const struct body *body, uint32_t instance, uint32_t outer)
{
	while (instance > outer)
		instance = body_instance(body, instance)->parent;
	return instance == outer;
}

static inline const struct edge *body_edge(const struct body *body, uint32_t index)
{
	return index == NO_INDEX ? NULL : &g_array_index(body->edges, struct edge, index);
}

static inline uint32_t block_way_count(const struct block *block)
{
	return EDGE_KINDS + block->case_count;
}

/* The block that a way out of @block leads to, or NO_INDEX. */
static inline uint32_t body_way(const struct body *body, const struct block *block, uint32_t way)
{
	const struct switch_case *cases = (const void *)body->cases->data;

	if (way < EDGE_KINDS)
		return block->next[way];
	return body_instruction(body, cases[block->first_case + way - EDGE_KINDS].target)->block;
}

#define FOR_EACH_EDGE_INTO(name, body, block)                                                      \
	for (const struct edge *(name) = body_edge(body, (block)->first_edge); (name);             \
	     (name) = body_edge(body, (name)->next))

void body_init(struct body *body);
void body_clear(struct body *body);
void body_reset(struct body *body);

/* Fills in the rest from the instances and their ranges. Fails if no instruction has a line. */
bool body_decode(struct body *body, const struct code_facts *facts, struct unit_lines *lines);

/* The instruction that starts at @address, or NO_INDEX. */
uint32_t body_find(const struct body *body, uint64_t address);

/* Where the instruction at @index stands in the source of @instance; NULL if it is not in it. */
const struct position *body_position_within(const struct body *body, uint32_t index,
					    uint32_t instance);

/* In flow.c: makes the blocks and edges, and finds the code that the compiler made for itself. */
void body_build_flow(struct body *body, const struct code_facts *facts);

/* In jump_tables.c: fills in the cases. */
void body_read_jump_tables(struct body *body, const struct code_facts *facts);

/* In starts.c. */
void body_find_starts(struct body *body);

/* In order.c. What the entry leads to gets the highest ranks. */
void body_rank_blocks(struct body *body);

/* The first block from @index on that is more than a jump. */
uint32_t body_skip_jumps(const struct body *body, uint32_t index);

/* Whether a call in the block @index, which may be NO_INDEX, has @role. */
bool body_block_calls(const struct body *body, uint32_t index, enum callee_role role);

#endif /* PTCOV_CFG_BODY_H */
