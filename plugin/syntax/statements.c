// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/statements.h"

/* A long chain of "else if" is this deep. A deeper function is left to the line table. */
#define MAX_DEPTH 1000
/* So is a constructor with more initialisers that hold a condition. */
#define MAX_INITIALIZERS 1000

void walk_children(struct tree_walk *walk, TSNode node, void (*visit)(struct tree_walk *, TSNode))
{
	TSTreeCursor cursor = ts_tree_cursor_new(node);

	for (bool more = ts_tree_cursor_goto_first_child(&cursor); more && !walk->failed;
	     more = ts_tree_cursor_goto_next_sibling(&cursor)) {
		TSNode child = ts_tree_cursor_current_node(&cursor);

		if (ts_node_is_named(child))
			visit(walk, child);
	}
	ts_tree_cursor_delete(&cursor);
}

bool walk_descend(struct tree_walk *walk)
{
	walk->failed |= walk->depth == MAX_DEPTH;
	walk->depth += !walk->failed;
	return !walk->failed;
}

void walk_arm(struct tree_walk *walk, TSNode node, void (*visit)(struct tree_walk *, TSNode))
{
	struct token_range range = range_of(walk, node);
	uint32_t depth = builder_open_region(&walk->builder, range);

	visit(walk, node);
	builder_close_region(&walk->builder, depth, range);
}

static struct jump_scope *find_scope(const struct tree_walk *walk, bool must_loop,
				     const struct token *label)
{
	struct jump_scope *scope = walk->scope;

	while (scope && ((must_loop && scope->next_turn == NO_NODE) ||
			 (label && !(scope->label && tokens_equal(scope->label, label)))))
		scope = scope->outer;
	return scope;
}

struct jump_scope *find_switch(const struct tree_walk *walk)
{
	struct jump_scope *scope = walk->scope;

	while (scope && scope->next_turn != NO_NODE)
		scope = scope->outer;
	return scope;
}

static uint32_t node_of_any_label(struct tree_walk *walk)
{
	if (walk->any_label == NO_NODE)
		walk->any_label = builder_new_node(&walk->builder);
	return walk->any_label;
}

static uint32_t node_of_label(struct tree_walk *walk, const struct token *name)
{
	uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(walk->labels, name));

	if (!node) {
		node = builder_new_node(&walk->builder);
		g_hash_table_insert(walk->labels, (void *)name, GUINT_TO_POINTER(node));
	}
	return node;
}

void walk_hidden_exits(struct tree_walk *walk, uint8_t effects)
{
	struct flow_builder *builder = &walk->builder;
	const struct jump_scope *loop = find_scope(walk, true, NULL), *choice = find_switch(walk);

	if (!(effects & (HIDES_RETURN | HIDES_BREAK | HIDES_CONTINUE | HIDES_GOTO | HIDES_CASE)))
		return;
	builder_join(builder, builder_new_node(builder));
	if (effects & HIDES_CASE && choice)
		builder_link(builder, flow_edge(builder->graph, choice->test)->to, builder->node);
	if (effects & HIDES_RETURN)
		builder_link(builder, builder->node, NODE_OUTSIDE);
	if (effects & HIDES_BREAK && walk->scope)
		builder_link(builder, builder->node, walk->scope->end);
	if (effects & HIDES_CONTINUE && loop)
		builder_link(builder, builder->node, loop->next_turn);
	if (effects & HIDES_GOTO)
		builder_link(builder, builder->node, node_of_any_label(walk));
}

/* The tokens of a statement that come before its @part. */
static struct token_range tokens_before(const struct tree_walk *walk, TSNode node, TSNode part)
{
	uint32_t first = range_of(walk, node).first;

	return (struct token_range){ first, MAX(range_of(walk, part).first, first + 1) - 1 };
}

static void walk_block(struct tree_walk *walk, TSNode node)
{
	struct token_range range = range_of(walk, node);

	builder_assign(&walk->builder, (struct token_range){ range.first, range.first }, ROLE_NONE);
	walk_children(walk, node, walk_statement);
	builder_assign_brace(&walk->builder, range.last);
}

TSNode walk_to_test(struct tree_walk *walk, TSNode clause)
{
	uint32_t count = ts_node_named_child_count(clause);

	if (walk->builder.file->language == LANGUAGE_RUST || !count)
		return clause;
	if (count > 1)
		walk_expression(walk, ts_node_named_child(clause, 0));
	return ts_node_named_child(clause, count - 1);
}

struct decision walk_test(struct tree_walk *walk, struct token_range head, TSNode clause,
			  uint32_t if_true, uint32_t if_false)
{
	struct decision decision =
		walk_decision(walk, walk_to_test(walk, clause), if_true, if_false);

	builder_assign_conditions(&walk->builder, head, decision.last, decision.first);
	return decision;
}

struct token_range assign_head(struct tree_walk *walk, TSNode node, TSNode body)
{
	struct token_range head = tokens_before(walk, node, body);

	builder_assign(&walk->builder, head, ROLE_OPERATOR);
	builder_assign(&walk->builder, (struct token_range){ head.first, head.first },
		       ROLE_KEYWORD);
	return head;
}

/* An arm of "if constexpr" is compiled only in the instances of a template that choose it. */
static void walk_if_arm(struct tree_walk *walk, TSNode arm, bool is_constexpr)
{
	struct flow_graph *graph = walk->builder.graph;
	struct edge_range edges = { .first = builder_edge(&walk->builder) };

	walk_arm(walk, arm, walk_statement);
	edges.end = graph->edges->len;
	if (is_constexpr)
		g_array_append_val(graph->optional_arms, edges);
}

static void walk_if(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	TSNode arm = field_of(node, "consequence"), otherwise = field_of(node, "alternative");
	uint32_t if_true = builder_new_node(builder), if_false = builder_new_node(builder);
	uint32_t end = builder_new_node(builder), jumps = walk->jumps;
	struct token_range head = assign_head(walk, node, arm);
	bool is_constexpr = token_is(&builder->tokens[head.first + 1], "constexpr");
	uint32_t condition = builder->graph->conditions->len;

	walk_test(walk, head, field_of(node, "condition"), if_true, if_false);
	for (; is_constexpr && condition < builder->graph->conditions->len; condition++)
		flow_condition(builder->graph, condition)->is_constant = true;
	builder_move_to(builder, if_true);
	walk_if_arm(walk, arm, is_constexpr);
	builder_link(builder, builder->node, end);
	builder_move_to(builder, if_false);
	if (!ts_node_is_null(otherwise)) {
		struct token_range keyword =
			tokens_before(walk, otherwise, ts_node_named_child(otherwise, 0));

		/* For rustc the line "} else {" is the second arm's; for clang it is both arms'. */
		keyword.first -= builder->file->language == LANGUAGE_RUST &&
				 builder->tokens[keyword.first - 1].line ==
					 builder->tokens[keyword.first].line;
		builder_assign(builder, keyword, ROLE_NONE);
		walk_if_arm(walk, ts_node_named_child(otherwise, 0), is_constexpr);
	} else if (builder->file->language == LANGUAGE_RUST) {
		/* rustc counts the else that is left out, at the closing brace. */
		builder_mark_region(builder, (struct token_range){ range_of(walk, arm).last,
								   range_of(walk, arm).last });
	}
	builder_join(builder, end);
	builder->needs_region = walk->jumps != jumps;
}

struct jump_scope open_scope(struct tree_walk *walk, TSNode node, bool is_loop)
{
	const struct token *first = &walk->builder.tokens[range_of(walk, node).first];
	struct jump_scope scope = { .outer = walk->scope,
				    .label = first->kind == TOKEN_LABEL ? first : NULL,
				    .end = builder_new_node(&walk->builder),
				    .first_case = NO_CONDITION };

	scope.next_turn = is_loop ? builder_new_node(&walk->builder) : NO_NODE;
	return scope;
}

struct token_range arrive_at_label(struct tree_walk *walk, TSNode node, uint32_t at)
{
	builder_join(&walk->builder, at);
	return parser_input_fragment(walk->input, ts_node_start_byte(node))->tokens;
}

void walk_after_label(struct tree_walk *walk, TSNode node, struct token_range label)
{
	TSTreeCursor cursor = ts_tree_cursor_new(node);

	walk->builder.needs_region = true;
	builder_continue_region(&walk->builder, label);
	builder_assign(&walk->builder, label, ROLE_NONE);
	walk->jumps++;
	for (bool more = ts_tree_cursor_goto_first_child(&cursor); more && !walk->failed;
	     more = ts_tree_cursor_goto_next_sibling(&cursor)) {
		TSNode child = ts_tree_cursor_current_node(&cursor);

		if (ts_node_is_named(child) && range_of(walk, child).first > label.last)
			walk_statement(walk, child);
	}
	ts_tree_cursor_delete(&cursor);
}

static void walk_label(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	const struct token *name = &builder->tokens[range_of(walk, node).first];
	const struct jump_scope *choice = find_switch(walk);
	/* A macro in the place of a label may make any label, or a case. */
	bool is_macro = name->flags & TOKEN_FROM_MACRO && name->flags & TOKEN_ENDS_USE;
	struct token_range label = arrive_at_label(
		walk, node, is_macro ? builder_new_node(builder) : node_of_label(walk, name));

	builder_link(builder, node_of_any_label(walk), builder->node);
	if (is_macro && choice)
		builder_link(builder, flow_edge(builder->graph, choice->test)->to, builder->node);
	walk_after_label(walk, node, label);
}

static uint32_t target_of_jump(struct tree_walk *walk, enum construct construct,
			       struct token_range range)
{
	const struct token *next = &walk->builder.tokens[MIN(range.first + 1, range.last)];
	struct jump_scope *scope;

	if (construct == CONSTRUCT_RETURN)
		return NODE_OUTSIDE;
	if (construct == CONSTRUCT_GOTO)
		return next->kind == TOKEN_NAME && !(next->flags & TOKEN_STARTS_USE)
			       ? node_of_label(walk, next)
			       : node_of_any_label(walk);
	scope = find_scope(walk, construct == CONSTRUCT_CONTINUE,
			   next->kind == TOKEN_LABEL ? next : NULL);
	walk->failed |= !scope;
	if (!scope)
		return NODE_OUTSIDE;
	scope->jumps++;
	return construct == CONSTRUCT_BREAK ? scope->end : scope->next_turn;
}

static void walk_jump(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range range = range_of(walk, node);
	enum construct construct = construct_of(walk, node);
	uint32_t edge = builder_edge(builder);

	builder_assign(builder, range, ROLE_CODE);
	if (construct == CONSTRUCT_RETURN && ts_node_named_child_count(node) &&
	    !(builder->tokens[range.first].flags & TOKEN_FROM_MACRO))
		flow_edge(builder->graph, edge)->flags |= EDGE_HAS_CODE;
	if (construct != CONSTRUCT_GOTO)
		walk_children(walk, node, walk_expression);
	walk->jumps++;
	builder_jump(builder, range, target_of_jump(walk, construct, range));
}

static void walk_try(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	uint32_t end = builder_new_node(builder);
	TSNode body = field_of(node, "body");

	builder_assign(builder, tokens_before(walk, node, body), ROLE_NONE);
	walk_arm(walk, body, walk_statement);
	for (TSNode handler = ts_node_next_named_sibling(body); !ts_node_is_null(handler);
	     handler = ts_node_next_named_sibling(handler)) {
		builder_link(builder, builder->node, end);
		builder_move_to(builder, NODE_OUTSIDE);
		builder_edge(builder);
		flow_edge(builder->graph, builder->spare_edge)->flags |= EDGE_CATCHES;
		builder_assign(builder, tokens_before(walk, handler, field_of(handler, "body")),
			       ROLE_NONE);
		walk_arm(walk, field_of(handler, "body"), walk_statement);
	}
	builder_join(builder, end);
	builder->needs_region = true;
	walk->jumps++;
}

/*
 * Calls that are seen not to return leave the graph anyway. These are known beforehand, unless
 * the name may be that of the program's own function or of a member.
 */
static bool never_returns(const struct flow_builder *builder, struct token_range range)
{
	static const char *const reserved[] = { "_exit", "longjmp", "siglongjmp", "__builtin_trap",
						NULL };
	static const char *const global[] = { "abort", "exit", NULL };
	const struct token *name = &builder->tokens[range.first];
	bool is_standard = range.first + 2 < range.last && token_is(name, "std");

	name += is_standard ? 2 : 0;
	if (name >= &builder->tokens[range.last] || name[1].kind != '(')
		return false;
	return token_is_any(name, reserved) || (is_standard && token_is(name, "terminate")) ||
	       ((is_standard || builder->file->language == LANGUAGE_C) &&
		token_is_any(name, global));
}

static void walk_simple_statement(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range range = range_of(walk, node);

	/* Tree-sitter takes an else for a name if a macro hides its if. */
	walk->failed |= builder->tokens[range.first].kind == TOKEN_ELSE;
	/* Rust wraps an if or a loop in a statement, which has no code of its own. */
	if (ts_node_named_child_count(node) == 1 &&
	    construct_of(walk, ts_node_named_child(node, 0)) >= CONSTRUCT_BLOCK) {
		builder_assign(builder, (struct token_range){ range.last, range.last }, ROLE_NONE);
		walk_statement(walk, ts_node_named_child(node, 0));
		return;
	}
	if (builder->tokens[range.first].kind == TOKEN_NAME && range.first + 2 < range.last &&
	    builder->tokens[range.first + 1].kind == '(' &&
	    builder->tokens[range.first + 1].partner + 1 == range.last) {
		uint32_t edge = builder_edge(builder);

		flow_edge(builder->graph, edge)->flags |= EDGE_IS_CALL;
	}
	walk_expression(walk, node);
	if (never_returns(builder, range))
		builder_jump(builder, range, NODE_OUTSIDE);
	else if (token_is(&builder->tokens[range.first], "__builtin_unreachable"))
		builder_jump(builder, range, builder_new_node(builder));
	else
		return;
	walk->jumps++;
}

void walk_statement(struct tree_walk *walk, TSNode node)
{
	static void (*const walkers[])(struct tree_walk *, TSNode) = {
		[CONSTRUCT_BLOCK] = walk_block,	  [CONSTRUCT_IF] = walk_if,
		[CONSTRUCT_WHILE] = walk_loop,	  [CONSTRUCT_DO] = walk_do,
		[CONSTRUCT_FOR] = walk_loop,	  [CONSTRUCT_FOR_EACH] = walk_loop,
		[CONSTRUCT_SWITCH] = walk_switch, [CONSTRUCT_CASE] = walk_case,
		[CONSTRUCT_MATCH] = walk_match,	  [CONSTRUCT_LABEL] = walk_label,
		[CONSTRUCT_GOTO] = walk_jump,	  [CONSTRUCT_BREAK] = walk_jump,
		[CONSTRUCT_CONTINUE] = walk_jump, [CONSTRUCT_RETURN] = walk_jump,
		[CONSTRUCT_TRY] = walk_try,
	};
	enum construct construct = construct_of(walk, node);
	struct token_range range = range_of(walk, node);

	if (!walk_descend(walk))
		return;
	builder_begin_statement(&walk->builder, range);
	if (construct != CONSTRUCT_CASE && construct != CONSTRUCT_LABEL &&
	    walk->builder.tokens[range.first].kind != ';')
		builder_continue_region(&walk->builder, range);
	(walkers[construct] ?: walk_simple_statement)(walk, node);
	/* g++ destroys what the head of an if or a loop declares at the semicolon that ends its
	 * body. */
	if (construct >= CONSTRUCT_IF && construct <= CONSTRUCT_SWITCH &&
	    walk->builder.tokens[range.last].kind == ';')
		builder_disown_token(&walk->builder, range.last);
	walk->depth--;
}

static bool is_initializer(const struct tree_walk *walk, TSNode node)
{
	return walk->builder.tokens[range_of(walk, node).first].first_origin <
	       walk->builder.function->body;
}

void walk_function(struct tree_walk *walk, TSNode first, uint32_t end)
{
	g_autoptr(GHashTable) labels = g_hash_table_new(token_hash, token_key_equal);
	TSNode node = first;

	walk->labels = labels;
	walk->any_label = NO_NODE;
	for (int i = 0;
	     i < MAX_INITIALIZERS && !ts_node_is_null(node) && is_initializer(walk, node);
	     i++, node = ts_node_next_named_sibling(node)) {
		builder_begin_statement(&walk->builder, range_of(walk, node));
		builder_open_initializer(&walk->builder);
		walk_expression(walk, node);
		builder_close_region(&walk->builder, 0, range_of(walk, node));
	}
	walk->failed |= ts_node_is_null(node) || range_of(walk, node).last + 1 != end;
	if (!walk->failed)
		walk_arm(walk, node, walk_statement);
	builder_link(&walk->builder, walk->builder.node, NODE_OUTSIDE);
}
