/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_STATEMENTS_H
#define PTCOV_SYNTAX_STATEMENTS_H

/* What statements.c shares with loops.c and switches.c. */

#include "syntax/tree_walk.h"

/* A loop or a switch: where "break" and "continue" lead. */
struct jump_scope {
	struct jump_scope *outer;
	const struct token *label; /* Rust's, or NULL */
	uint32_t end;
	uint32_t next_turn; /* NO_NODE for a switch */
	uint32_t jumps;	    /* how many of the walk's stay inside it */

	/* These are a switch's. */
	uint32_t test; /* an edge */
	uint32_t first_case, last_case;
	uint32_t jumps_at_case; /* the walk's, just after the last label */
	bool has_default;
};

struct jump_scope *find_switch(const struct tree_walk *walk);

/* Walks what comes before the test inside the brackets of an if or a switch. Returns the test. */
TSNode walk_to_test(struct tree_walk *walk, TSNode clause);

/* Walks the @clause of a statement whose keyword and brackets are the tokens of @head. */
struct decision walk_test(struct tree_walk *walk, struct token_range head, TSNode clause,
			  uint32_t if_true, uint32_t if_false);

struct token_range assign_head(struct tree_walk *walk, TSNode node, TSNode body);

struct jump_scope open_scope(struct tree_walk *walk, TSNode node, bool is_loop);

/* Control may arrive at the label that begins @node from elsewhere too. Returns its tokens. */
struct token_range arrive_at_label(struct tree_walk *walk, TSNode node, uint32_t at);

void walk_after_label(struct tree_walk *walk, TSNode node, struct token_range label);

/* Walks while, for, a range-based for, and Rust's loop. */
void walk_loop(struct tree_walk *walk, TSNode node);

void walk_do(struct tree_walk *walk, TSNode node);

void walk_switch(struct tree_walk *walk, TSNode node);

void walk_case(struct tree_walk *walk, TSNode node);

void walk_match(struct tree_walk *walk, TSNode node);

#endif /* PTCOV_SYNTAX_STATEMENTS_H */
