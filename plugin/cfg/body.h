/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CFG_BODY_H
#define PTCOV_CFG_BODY_H

/*
 * This folder disassembles. In go a subprogram and the image that holds its code. Out comes a
 * struct body: its instructions with their source positions, its basic blocks with the edges
 * between them, and the instructions at which each inlined instance is entered. A body borrows its
 * subprogram, and is reused for the next one.
 */

#include "cfg/callees.h"
#include "dwarf/sections.h"
#include "dwarf/subprogram.h"
#include "x86/effect.h"
#include "x86/interpreter.h"

/* What is known of an image's code as a whole. It is only read, from any thread. */
struct image_code {
	const struct image *image;
	GArray *landing_pads; /* uint64_t */
	struct callees *callees;
	struct section constants; /* .rodata, which has the jump tables */
};

/* Borrows from @image and @elf. @symbols are struct image_symbol. */
void image_code_init(struct image_code *code, const struct image *image, Elf *elf, GArray *symbols);
void image_code_clear(struct image_code *code);

struct body_instruction {
	uint64_t address;
	struct position position;
	uint32_t block;
	uint32_t instance; /* the innermost */
	uint32_t target;   /* the instruction that it may jump to, or NO_INDEX */
	enum callee_role callee;
	struct operation operation;
	struct instruction decoded;
	bool is_generated; /* the compiler made it for itself, so it speaks for no line */
};

/* Where gcc says that a statement begins. Many may share an instruction. */
struct statement_mark {
	uint32_t instruction;
	struct position position;
};

/* The instructions at which control enters an instance, as a part of the body's starts. */
struct instance_entries {
	uint32_t first, count;
};

enum {
	WAY_FALL,
	WAY_JUMP,
	WAY_KINDS,
	WAY_CASE, /* through a jump table; a block may have many */
};

struct jump_table {
	uint64_t address; /* first, for array_rank() */
	uint32_t jump;	  /* an instruction */
	bool is_relative; /* its entries are offsets from its own address */
};

/* One way out of a jump table. */
struct switch_case {
	uint32_t jump, target; /* instructions */
	uint32_t table;
};

/* Straight code. Calls that return do not end a block. */
struct block {
	uint32_t first, last;		 /* instructions */
	uint32_t next[WAY_KINDS];	 /* blocks, or NO_INDEX */
	uint32_t first_case, case_count; /* see struct body */
	uint32_t first_edge;		 /* of the list of those into it, or NO_INDEX */
	uint32_t rank;			 /* see struct body */
	uint8_t callees;		 /* a bit for each enum callee_role */
	bool is_landing_pad;
	bool is_cleanup; /* runs only while an exception passes through */
};

struct block_edge {
	uint32_t from; /* a block */
	uint32_t kind;
	uint32_t next; /* edge into the same block, or NO_INDEX */
};

struct body {
	const struct subprogram *subprogram;
	const struct image_code *code;
	uint32_t entry; /* an instruction, or NO_INDEX */

	GArray *instructions; /* struct body_instruction, by address */
	GArray *marks;	      /* struct statement_mark, in the line table's order */
	GArray *blocks;	      /* struct block, by address */
	GArray *edges;	      /* struct block_edge */
	GArray *tables;	      /* struct jump_table */
	GArray *cases;	      /* struct switch_case; those of one jump are together */
	GArray *entries;      /* struct instance_entries, by instance */
	GArray *starts;	      /* uint32_t: instructions */
	GArray *order;	      /* uint32_t: the blocks by rank. Only a loop leads to a lower rank. */

	struct operation_cache *operations;
	struct interpreter *interpreter;
};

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

static inline struct instance_entries *body_entries(const struct body *body, uint32_t instance)
{
	return &g_array_index(body->entries, struct instance_entries, instance);
}

static inline uint32_t body_start(const struct body *body, uint32_t instance, uint32_t index)
{
	return g_array_index(body->starts, uint32_t, body_entries(body, instance)->first + index);
}

static inline const struct block_edge *body_edge(const struct body *body, uint32_t index)
{
	return index == NO_INDEX ? NULL : &g_array_index(body->edges, struct block_edge, index);
}

static inline uint32_t block_way_count(const struct block *block)
{
	return WAY_KINDS + block->case_count;
}

/* The block that a way out of @block leads to, or NO_INDEX. */
static inline uint32_t body_way(const struct body *body, const struct block *block, uint32_t way)
{
	const struct switch_case *cases = (const void *)body->cases->data;

	if (way < WAY_KINDS)
		return block->next[way];
	return body_instruction(body, cases[block->first_case + way - WAY_KINDS].target)->block;
}

#define FOR_EACH_EDGE_INTO(name, body, block)                                                      \
	for (const struct block_edge *(name) = body_edge(body, (block)->first_edge); (name);       \
	     (name) = body_edge(body, (name)->next))

/* Whether both a jump and the instruction before lead to the instruction @index. */
static inline bool body_is_join(const struct body *body, uint32_t index)
{
	const struct block *block = body_block_of(body, index);
	bool falls = false, jumps = false;

	FOR_EACH_EDGE_INTO(edge, body, block) {
		falls |= edge->kind == WAY_FALL;
		jumps |= edge->kind != WAY_FALL;
	}
	return index == block->first && falls && jumps;
}

/* The instruction that starts at @address, or NO_INDEX. */
static inline uint32_t body_find(const struct body *body, uint64_t address)
{
	size_t index = array_rank(body->instructions, address);

	if (index < body->instructions->len && body_instruction(body, index)->address == address)
		return index;
	return NO_INDEX;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
	return instruction->kind == INSTRUCTION_CALL ||
	       instruction->kind == INSTRUCTION_INDIRECT_CALL;
}

void body_init(struct body *body, const struct image_code *code);
void body_clear(struct body *body);

/* Replaces the contents of @body with those of @subprogram, which must have rows. */
void body_decode(struct body *body, const struct subprogram *subprogram);

/* The bytes of the instruction @index. */
const uint8_t *body_bytes(const struct body *body, uint32_t index);

/* The instruction that entry @index of the jump table of @block names, or NO_INDEX. */
uint32_t body_table_entry(const struct body *body, const struct block *block, uint64_t index);

/* The steps of body_decode(), each in the file of that name, in their order. */
void body_read_jump_tables(struct body *body);
void body_find_blocks(struct body *body);
void body_order_blocks(struct body *body);
void body_find_instance_entries(struct body *body);

/* The block that control gets to by way of the block @index, if that only jumps on. */
static inline uint32_t body_landing(const struct body *body, uint32_t index)
{
	const struct block *block = index == NO_INDEX ? NULL : body_block(body, index);

	return block && body_instruction(body, block->first)->decoded.kind == INSTRUCTION_JUMP
		       ? block->next[WAY_JUMP]
		       : index;
}

#endif /* PTCOV_CFG_BODY_H */
