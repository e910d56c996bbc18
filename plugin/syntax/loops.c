// SPDX-License-Identifier: GPL-2.0-only
/* The flow through loops, and which of its edges their conditions count. */
#include "syntax/statements.h"

static void walk_loop_body(struct tree_walk *walk, struct jump_scope *scope, TSNode body)
{
	walk->scope = scope;
	walk_arm(walk, body, walk_statement);
	walk->scope = scope->outer;
	walk->jumps -= scope->jumps;
	builder_join(&walk->builder, scope->next_turn);
}

/* The conditions from @first on are those of a loop's test, which is @decision. */
static void mark_loop_conditions(struct flow_graph *graph, uint32_t first, struct decision decision)
{
	if (decision.first != decision.last ||
	    (decision.last != NO_CONDITION && flow_condition(graph, decision.last)->literal_arms))
		flow_condition(graph, graph->conditions->len - 1)->ends_loop_test = true;
	for (; first < graph->conditions->len; first++)
		flow_condition(graph, first)->steers_loop = true;
}

/* Call this after a loop that began at the edge @first, and whose test has the condition @test. */
static void note_turn(struct flow_graph *graph, uint32_t test, uint32_t first)
{
	if (test < graph->conditions->len)
		flow_condition(graph, test)->loop = (struct edge_range){ first, graph->edges->len };
}

/*
 * Walks the head of a loop that tests before each turn, up to the start of its body. Returns its
 * first condition, or NO_CONDITION.
 */
static uint32_t walk_loop_test(struct tree_walk *walk, TSNode node, struct token_range head,
			       uint32_t end)
{
	struct flow_builder *builder = &walk->builder;
	enum construct construct = construct_of(walk, node);
	TSNode test = field_of(node, "condition"), items;
	uint32_t body = builder_new_node(builder), first = builder->graph->conditions->len, index;
	struct decision decision = { NO_CONDITION, NO_CONDITION };

	if (construct == CONSTRUCT_FOR_EACH) {
		items = field_of(node,
				 builder->file->language == LANGUAGE_RUST ? "value" : "right");
		index = range_of(walk, items).first - 1;
		index = walk_implicit_test(walk, (struct token_range){ index, index }, body, end);
		flow_condition(builder->graph, index)->is_constant =
			builder->file->language == LANGUAGE_RUST;
		builder_assign_conditions(builder, head, index, index);
	} else if (ts_node_is_null(test)) {
		builder_link(builder, builder->node, body);
	} else if (builder->tokens[head.first].kind == TOKEN_NAME) {
		/* A macro heads this block, which may so run any number of times. */
		walk_hidden_exits(walk, builder->tokens[head.first].effects & HIDES_GOTO);
		builder_link(builder, builder->node, body);
		builder_link(builder, builder->node, end);
	} else if (construct == CONSTRUCT_WHILE) {
		decision = walk_test(walk, head, test, body, end);
	} else {
		decision = walk_decision(walk, test, body, end);
		builder_assign_conditions(builder,
					  (struct token_range){ head.first, head.first + 1 },
					  decision.last, decision.first);
	}
	mark_loop_conditions(builder->graph, first, decision);
	builder_move_to(builder, body);
	return first < builder->graph->conditions->len ? first : NO_CONDITION;
}

void walk_loop(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct jump_scope scope = open_scope(walk, node, true);
	TSNode body = field_of(node, "body"), start = field_of(node, "initializer");
	TSNode update = field_of(node, "update"), items = field_of(node, "right");
	struct token_range head = assign_head(walk, node, body);
	uint32_t top = builder_new_node(builder), jumps = walk->jumps, first_edge, test;

	if (builder->tokens[head.first].kind == TOKEN_NAME)
		builder_assign(builder, head, ROLE_MACRO_LOOP);
	if (!ts_node_is_null(update))
		builder_continue_lines(builder,
				       (struct token_range){ range_of(walk, update).first,
							     range_of(walk, update).first },
				       builder_edge(builder));
	if (!ts_node_is_null(start))
		walk_expression(walk, start);
	/* The range of a for is one placeholder, unless it holds a condition. */
	if (!ts_node_is_null(items) && ts_node_child_count(items))
		walk_expression(walk, items);
	builder_join(builder, top);
	first_edge = builder->graph->edges->len;
	test = walk_loop_test(walk, node, head, scope.end);
	walk_loop_body(walk, &scope, body);
	if (!ts_node_is_null(update)) {
		builder_begin_statement(builder, range_of(walk, update));
		walk_arm(walk, update, walk_expression);
	}
	builder_link(builder, builder->node, top);
	note_turn(builder->graph, test, first_edge);
	builder_move_to(builder, scope.end);
	/* If the macro is no loop after all, a break or a continue belongs to the loop around it.
	 */
	if (builder->tokens[head.first].kind == TOKEN_NAME && scope.jumps &&
	    builder->file->language != LANGUAGE_RUST &&
	    !(builder->tokens[head.first].effects & HIDES_LOOP))
		walk_hidden_exits(walk, HIDES_BREAK | HIDES_CONTINUE);
	builder->needs_region = walk->jumps != jumps;
}

void walk_do(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct jump_scope scope = open_scope(walk, node, true);
	TSNode body = field_of(node, "body");
	struct token_range tail = { range_of(walk, body).last + 1, range_of(walk, node).last };
	uint32_t top = builder_new_node(builder), again = builder_new_node(builder),
		 jumps = walk->jumps, first, first_edge;

	assign_head(walk, node, body);
	builder_join(builder, top);
	first_edge = builder->graph->edges->len;
	walk_loop_body(walk, &scope, body);
	builder_begin_statement(builder, tail);
	builder_assign(builder, tail, ROLE_OPERATOR);
	first = builder->graph->conditions->len;
	mark_loop_conditions(builder->graph, first,
			     walk_test(walk, tail, field_of(node, "condition"), again, scope.end));
	builder_move_to(builder, again);
	builder_link(builder, builder->node, top);
	note_turn(builder->graph, first, first_edge);
	builder_move_to(builder, scope.end);
	builder->needs_region = walk->jumps != jumps;
}
