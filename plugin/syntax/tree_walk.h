/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_TREE_WALK_H
#define PTCOV_SYNTAX_TREE_WALK_H

/*
 * The walk over tree-sitter's syntax tree that builds a flow graph. The three grammars name their
 * nodes alike, so one walk serves them all. statements.c, loops.c and switches.c have the
 * statements, and expressions.c the conditions; each may hold the other.
 */

#include "syntax/flow_builder.h"

#include <tree_sitter/api.h>

#define NO_NODE UINT32_MAX

enum construct {
	CONSTRUCT_OTHER,
	CONSTRUCT_UNEVALUATED,
	CONSTRUCT_BRACKETS,
	CONSTRUCT_UNARY,
	CONSTRUCT_BINARY,
	CONSTRUCT_CALL,
	CONSTRUCT_CONDITIONAL, /* ?: */
	CONSTRUCT_PROPAGATION, /* Rust's ? */
	CONSTRUCT_LET,	       /* Rust's, which may have an else */
	/* The rest are statements, which Rust also takes for expressions. */
	CONSTRUCT_BLOCK,
	CONSTRUCT_IF,
	CONSTRUCT_WHILE,
	CONSTRUCT_DO,
	CONSTRUCT_FOR,
	CONSTRUCT_FOR_EACH,
	CONSTRUCT_SWITCH,
	CONSTRUCT_CASE,
	CONSTRUCT_MATCH,
	CONSTRUCT_LABEL,
	CONSTRUCT_GOTO,
	CONSTRUCT_BREAK,
	CONSTRUCT_CONTINUE,
	CONSTRUCT_RETURN,
	CONSTRUCT_TRY,
};

struct jump_scope;

struct tree_walk {
	struct flow_builder builder;
	const struct parser_input *input;
	const struct macro_table *macros;
	const uint8_t *constructs; /* enum construct, by the grammar's symbol */

	struct jump_scope *scope; /* the innermost loop or switch, or NULL */
	GHashTable *labels;	  /* from struct token to a node */
	uint32_t any_label;	  /* the node that leads to all of them, or NO_NODE */
	/* How often so far a jump or a label has let the count change from one point to the next.
	 */
	uint32_t jumps;
	unsigned int depth;
	bool failed;
};

/* The first and the last of the conditions in a tree of && and ||, or NO_CONDITION. */
struct decision {
	uint32_t first, last;
};

static inline enum construct construct_of(const struct tree_walk *walk, TSNode node)
{
	return walk->constructs[ts_node_symbol(node)];
}

static inline TSNode field_of(TSNode node, const char *name)
{
	return ts_node_child_by_field_name(node, name, strlen(name));
}

static inline struct token_range range_of(const struct tree_walk *walk, TSNode node)
{
	return (struct token_range){
		parser_input_fragment(walk->input, ts_node_start_byte(node))->tokens.first,
		parser_input_fragment(walk->input, ts_node_end_byte(node) - 1)->tokens.last,
	};
}

/* Calls @visit on each named child. */
void walk_children(struct tree_walk *walk, TSNode node, void (*visit)(struct tree_walk *, TSNode));

/* Counts one more level of nesting. Returns false, and fails the walk, if there are too many. */
bool walk_descend(struct tree_walk *walk);

/* Walks all of a function, from the statement @first on. Its body ends before the token @end. */
void walk_function(struct tree_walk *walk, TSNode first, uint32_t end);

void walk_statement(struct tree_walk *walk, TSNode node);

/* Walks a statement or an expression that has a region of its own, such as an arm of an if. */
void walk_arm(struct tree_walk *walk, TSNode node, void (*visit)(struct tree_walk *, TSNode));

/* Adds the ways out that @effects, which are enum hidden_effect, may hide. */
void walk_hidden_exits(struct tree_walk *walk, uint8_t effects);

/* Walks an expression or a simple statement, whose own code gets an edge. */
void walk_expression(struct tree_walk *walk, TSNode node);

/* Walks a test, which leads to one of two nodes. */
struct decision walk_decision(struct tree_walk *walk, TSNode node, uint32_t if_true,
			      uint32_t if_false);

/* Adds a test at the tokens of @range that the source does not spell out, and returns it. */
uint32_t walk_implicit_test(struct tree_walk *walk, struct token_range range, uint32_t if_true,
			    uint32_t if_false);

#endif /* PTCOV_SYNTAX_TREE_WALK_H */
