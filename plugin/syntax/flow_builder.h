/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_FLOW_BUILDER_H
#define PTCOV_SYNTAX_FLOW_BUILDER_H

/*
 * Puts a flow graph together while statements.c walks the syntax tree. It follows the node that
 * control has reached, opens and closes regions where clang does, and notes each token's edge.
 */

#include "syntax/flow_graph.h"
#include "syntax/parser_input.h"

struct flow_builder {
	struct flow_graph *graph;
	const struct syntax_file *file;
	const struct syntax_function *function;
	const struct token *tokens; /* of the body, with macros expanded */

	uint32_t node;
	uint32_t spare_edge; /* leads to the node and has no code yet; or NO_EDGE */
	bool needs_region;   /* the count has changed, so the next statement opens one */
	uint32_t
		statement; /* a serial number, which flow_builder_finish() turns into a condition */

	uint32_t listed; /* how many conditions have been */

	struct token_run *runs; /* one for each of the function's tokens in the file */
	GArray *open_regions;
};

void flow_builder_init(struct flow_builder *builder, const struct syntax_file *file, uint32_t index,
		       const GArray *tokens);
/* Frees the builder's own memory, and returns the graph. */
struct flow_graph *flow_builder_finish(struct flow_builder *builder);

static inline uint32_t builder_new_node(struct flow_builder *builder)
{
	return builder->graph->node_count++;
}

uint32_t builder_link(struct flow_builder *builder, uint32_t from, uint32_t to);

/* Goes on at @node. Control does not get there from the current node unless it is linked. */
void builder_move_to(struct flow_builder *builder, uint32_t node);

/* Links the current node to @node and goes on there. */
void builder_join(struct flow_builder *builder, uint32_t node);

/* An edge that counts how often control gets to the current point. */
uint32_t builder_edge(struct flow_builder *builder);

/* Gives the tokens of @range the current edge and a role, until a part of them gets another. */
void builder_assign(struct flow_builder *builder, struct token_range range, enum token_role role);

/* Says which conditions a jump at the tokens of @range may belong to. */
void builder_assign_conditions(struct flow_builder *builder, struct token_range range,
			       uint32_t before, uint32_t after);

/* Begins a statement, or a clause of one, whose conditions the compiler lays out together. */
void builder_begin_statement(struct flow_builder *builder, struct token_range range);

/* Adds @condition, with the span of @range, and returns its index. */
uint32_t builder_add_condition(struct flow_builder *builder, struct token_range range,
			       struct flow_condition condition);

/*
 * clang lists the conditions in the argument of a macro as it leaves the operators that they are
 * operands of. Call this at that point for each operand, whose conditions go from @first up to
 * @end.
 */
void builder_list_condition(struct flow_builder *builder, uint32_t first, uint32_t end);

/* Opens a region for @range. Pass the result to builder_close_region(). */
uint32_t builder_open_region(struct flow_builder *builder, struct token_range range);
void builder_close_region(struct flow_builder *builder, uint32_t depth, struct token_range range);

/* Opens one that is not shown, since an initialiser may hold statements, as in "({ ... })". */
void builder_open_initializer(struct flow_builder *builder);

/* Adds a region for @range, which holds no other. */
static inline void builder_mark_region(struct flow_builder *builder, struct token_range range)
{
	builder_close_region(builder, builder_open_region(builder, range), range);
}

/* Call this where a statement begins: it opens a region there if the count has changed. */
void builder_continue_region(struct flow_builder *builder, struct token_range statement);

/* Control leaves for @node at the end of @statement. Nothing leads to what follows. */
void builder_jump(struct flow_builder *builder, struct token_range statement, uint32_t node);

/*
 * Inside an expression, a line that begins with an operand or an operator also has the count of the
 * expression around it, @edge, as it has with clang. @range is from the operator to the operand's
 * start.
 */
void builder_continue_lines(struct flow_builder *builder, struct token_range range, uint32_t edge);

/* Gives a closing brace the count of the region around it. */
void builder_assign_brace(struct flow_builder *builder, uint32_t token);

/* Takes the role from a token at which g++ puts code that belongs elsewhere. */
void builder_disown_token(struct flow_builder *builder, uint32_t index);

#endif /* PTCOV_SYNTAX_FLOW_BUILDER_H */
