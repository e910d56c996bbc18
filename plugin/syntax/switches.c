// SPDX-License-Identifier: GPL-2.0-only
/* The flow through a switch and its cases, and through Rust's match. */
#include "syntax/comparisons.h"
#include "syntax/statements.h"

/* Links the switch to the current node, as one more of its branches. */
static void add_case(struct tree_walk *walk, struct jump_scope *scope, struct token_range range,
		     struct comparison comparison)
{
	struct flow_builder *builder = &walk->builder;
	struct flow_graph *graph = builder->graph;
	struct flow_condition condition = { .operand = scope->test,
					    .test = scope->test,
					    .false_edge = NO_EDGE,
					    .comparison = comparison };

	condition.arm = condition.true_edge =
		builder_link(builder, flow_edge(graph, scope->test)->to, builder->node);
	if (scope->first_case != NO_CONDITION) {
		struct flow_condition *before = flow_condition(graph, scope->last_case);

		before->next[1] = graph->conditions->len;
		if (walk->jumps == scope->jumps_at_case)
			condition.arm = before->arm;
	}
	condition.decision = scope->first_case = MIN(scope->first_case, graph->conditions->len);
	scope->last_case = builder_add_condition(builder, range, condition);
	scope->jumps_at_case = walk->jumps + 1;
}

/* An arm ends where the next begins, and the last one before the edge @end. */
static void end_arms(const struct flow_graph *graph, uint32_t first_case, uint32_t end)
{
	for (uint32_t first = first_case, next; first != NO_CONDITION; first = next) {
		for (next = first;
		     next != NO_CONDITION &&
		     flow_condition(graph, next)->arm == flow_condition(graph, first)->arm;)
			next = flow_condition(graph, next)->next[1];
		for (uint32_t i = first; i != next; i = flow_condition(graph, i)->next[1])
			flow_condition(graph, i)->arm_end =
				next == NO_CONDITION ? end : flow_condition(graph, next)->arm;
	}
}

void walk_switch(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct jump_scope scope = open_scope(walk, node, false);
	TSNode body = field_of(node, "body"), value;
	struct token_range inside = range_of(walk, body), head = assign_head(walk, node, body);
	uint32_t depth = builder->open_regions->len;

	builder_assign(builder, (struct token_range){ inside.first, inside.first }, ROLE_NONE);
	value = walk_to_test(walk, field_of(node, "condition"));
	walk_expression(walk, value);
	scope.test = builder_edge(builder);
	builder_move_to(builder, builder_new_node(builder));
	builder->needs_region = true;
	walk->scope = &scope;
	walk_children(walk, body, walk_statement);
	walk->scope = scope.outer;
	builder_close_region(
		builder, depth,
		(struct token_range){ inside.first, MAX(inside.last - 1, inside.first) });
	builder_assign_brace(builder, inside.last);
	builder_join(builder, scope.end);
	scope.jumps_at_case = UINT32_MAX; /* Nothing falls into the default that is left out. */
	if (!scope.has_default)
		add_case(walk, &scope, range_of(walk, value), (struct comparison){ 0 });
	end_arms(builder->graph, scope.first_case, builder->graph->edges->len);
	builder_assign_conditions(builder, head, scope.first_case, scope.first_case);
	builder->needs_region = true;
	walk->jumps += 1 - scope.jumps;
}

void walk_case(struct tree_walk *walk, TSNode node)
{
	struct token_range label = arrive_at_label(walk, node, builder_new_node(&walk->builder));
	struct jump_scope *scope = find_switch(walk);
	struct comparison comparison = { 0 };

	walk->failed |= !scope;
	if (!scope)
		return;
	if (walk->builder.tokens[label.first].kind == TOKEN_DEFAULT)
		scope->has_default = true;
	else
		comparison =
			case_comparison(&walk->builder, walk->macros,
					(struct token_range){ label.first + 1, label.last - 1 });
	add_case(walk, scope, (struct token_range){ label.first, MAX(label.last - 1, label.first) },
		 comparison);
	walk_after_label(walk, node, label);
}

static void walk_match_arm(struct tree_walk *walk, TSNode arm, uint32_t fork, uint32_t end)
{
	struct flow_builder *builder = &walk->builder;
	TSNode value = field_of(arm, "value"),
	       guard = field_of(field_of(arm, "pattern"), "condition");

	builder_move_to(builder, fork);
	builder_join(builder, builder_new_node(builder));
	builder_begin_statement(builder, range_of(walk, arm));
	builder_assign(builder, range_of(walk, arm), ROLE_NONE);
	builder_mark_region(builder, range_of(walk, ts_node_child(field_of(arm, "pattern"), 0)));
	if (!ts_node_is_null(guard)) {
		uint32_t if_true = builder_new_node(builder), if_false = builder_new_node(builder);

		walk_decision(walk, guard, if_true, if_false);
		builder_move_to(builder, if_false);
		builder_link(builder, builder->node, fork);
		builder_move_to(builder, if_true);
	}
	walk_arm(walk, value, walk_statement);
	builder_link(builder, builder->node, end);
}

void walk_match(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	TSNode body = field_of(node, "body");
	TSTreeCursor cursor = ts_tree_cursor_new(body);
	uint32_t fork = builder_new_node(builder), end = builder_new_node(builder),
		 jumps = walk->jumps;

	assign_head(walk, node, body);
	walk_expression(walk, field_of(node, "value"));
	builder_join(builder, fork);
	for (bool more = ts_tree_cursor_goto_first_child(&cursor); more && !walk->failed;
	     more = ts_tree_cursor_goto_next_sibling(&cursor)) {
		TSNode arm = ts_tree_cursor_current_node(&cursor);

		if (!ts_node_is_null(field_of(arm, "value")))
			walk_match_arm(walk, arm, fork, end);
	}
	ts_tree_cursor_delete(&cursor);
	builder_move_to(builder, end);
	builder_assign_brace(builder, range_of(walk, body).last);
	builder->needs_region = walk->jumps != jumps;
}
