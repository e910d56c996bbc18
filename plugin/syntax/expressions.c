// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/tree_walk.h"

#include "syntax/comparisons.h"

static void walk_operand(struct tree_walk *walk, TSNode node);

static const struct token *token_of(const struct tree_walk *walk, TSNode node)
{
	return &walk->builder.tokens[range_of(walk, node).first];
}

static bool is_logical(const struct tree_walk *walk, TSNode node)
{
	uint8_t kind;

	if (construct_of(walk, node) != CONSTRUCT_BINARY)
		return false;
	kind = token_of(walk, ts_node_child(node, 1))->kind;
	return kind == TOKEN_AND || kind == TOKEN_OR;
}

/* What stands around a condition. */
struct wrapping {
	bool is_negated, has_hint;
};

/* Looks through brackets, "!" and hints such as __builtin_expect(). */
static TSNode unwrap(const struct tree_walk *walk, TSNode node, struct wrapping *wrapping)
{
	for (;;) {
		enum construct construct = construct_of(walk, node);
		TSNode inner = { 0 };

		if (construct == CONSTRUCT_CALL &&
		    token_is(token_of(walk, node), "__builtin_expect") &&
		    ts_node_named_child_count(node) == 2)
			inner = ts_node_named_child(ts_node_named_child(node, 1), 0);
		else if (construct == CONSTRUCT_BRACKETS ||
			 (construct == CONSTRUCT_UNARY && token_of(walk, node)->kind == '!'))
			inner = ts_node_named_child(node, 0);
		if (ts_node_is_null(inner))
			return node;
		wrapping->is_negated ^= construct == CONSTRUCT_UNARY;
		wrapping->has_hint |= construct == CONSTRUCT_CALL ||
				      token_of(walk, node)->flags & TOKEN_OPENS_HINT;
		node = inner;
	}
}

/* The flags of an edge that holds the code of @range. */
static uint8_t flags_of_code(const struct token *tokens, struct token_range range)
{
	static const char *const not_called[] = { "sizeof", "decltype", "static_assert", NULL };
	uint8_t flags = 0;

	for (uint32_t i = range.first; i <= range.last; i++) {
		const struct token *token = &tokens[i];

		/* Code from inside a macro has the position of the macro's first statement. */
		if (token->flags & TOKEN_FROM_MACRO)
			continue;
		if (token->kind == '=' || token->kind == TOKEN_RETURN)
			flags |= EDGE_HAS_CODE;
		if (token->kind == '(' && i > range.first && token[-1].kind == TOKEN_NAME &&
		    token[-1].effects & HIDES_VARIABLE && !token_is_any(token - 1, not_called))
			flags |= EDGE_HAS_CODE | EDGE_HAS_CALL;
	}
	return flags;
}

static uint8_t hidden_effects(const struct tree_walk *walk, TSNode node)
{
	const struct fragment *last =
		parser_input_fragment(walk->input, ts_node_end_byte(node) - 1);
	uint8_t effects = 0;

	for (const struct fragment *fragment =
		     parser_input_fragment(walk->input, ts_node_start_byte(node));
	     fragment <= last; fragment++)
		effects |= fragment->effects;
	return effects;
}

/* Gives the code of @node an edge, and returns that. */
static uint32_t walk_code(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range range = range_of(walk, node);
	uint32_t edge = builder_edge(builder), before;

	builder_assign(builder, range, ROLE_CODE);
	flow_edge(builder->graph, edge)->flags |= EDGE_HAS_EXPRESSION;
	before = builder->graph->edges->len;
	walk_operand(walk, node);
	if (builder->graph->edges->len == before) {
		flow_edge(builder->graph, edge)->flags |= flags_of_code(builder->tokens, range);
	} else {
		uint32_t finish = builder_edge(builder);

		flow_edge(builder->graph, edge)->finish = finish;
	}
	builder_move_to(builder, builder->node);
	return edge;
}

void walk_expression(struct tree_walk *walk, TSNode node)
{
	if (construct_of(walk, node) >= CONSTRUCT_BLOCK) {
		walk_statement(walk, node);
		return;
	}
	walk_code(walk, node);
	walk_hidden_exits(walk, hidden_effects(walk, node));
}

/*
 * Of a condition that declares a variable, as in "if (T *p = f())", clang shows only the name, and
 * of "if let" rustc shows only the pattern.
 */
static struct token_range shown_part(const struct flow_builder *builder, struct token_range range)
{
	const struct token *tokens = builder->tokens;
	uint32_t end = range.first, name;

	if (builder->file->language == LANGUAGE_RUST && token_is(&tokens[range.first], "let")) {
		while (end < range.last && tokens[end].kind != '=')
			end = token_skip(tokens, end);
		return end > range.first + 1 && end < range.last
			       ? (struct token_range){ range.first + 1, end - 1 }
			       : range;
	}
	if (builder->file->language != LANGUAGE_CXX || tokens[range.first].kind != TOKEN_NAME)
		return range;
	while (end < range.last && tokens[end].kind != '=' && tokens[end].kind != '{')
		end = token_skip(tokens, end);
	name = end - 1;
	if (end >= range.last || name == range.first || tokens[name].kind != TOKEN_NAME ||
	    (tokens[name - 1].kind != TOKEN_NAME &&
	     (tokens[end].kind == '{' ||
	      (!strchr("*&>", tokens[name - 1].kind) && tokens[name - 1].kind != TOKEN_AND))))
		return range;
	return (struct token_range){ name, name };
}

static bool follows_member_pointer(const struct token *tokens, struct token_range range)
{
	for (uint32_t i = range.first; i < range.last; i++)
		if ((tokens[i].kind == TOKEN_ARROW || tokens[i].kind == '.') &&
		    tokens[i + 1].kind == '*')
			return true;
	return false;
}

static uint32_t add_condition(struct flow_builder *builder, struct token_range range,
			      struct flow_condition condition)
{
	uint32_t index;

	condition.decision = MIN(condition.decision, builder->graph->conditions->len);
	index = builder_add_condition(builder, shown_part(builder, range), condition);
	builder_assign_conditions(builder, range, index, index);
	return index;
}

static uint32_t add_test(struct tree_walk *walk, struct token_range range,
			 struct flow_condition condition, uint32_t if_true, uint32_t if_false)
{
	struct flow_builder *builder = &walk->builder;

	condition.test = builder_edge(builder);
	condition.true_edge = builder_link(builder, builder->node, if_true);
	condition.false_edge = builder_link(builder, builder->node, if_false);
	return add_condition(builder, range, condition);
}

uint32_t walk_implicit_test(struct tree_walk *walk, struct token_range range, uint32_t if_true,
			    uint32_t if_false)
{
	struct flow_condition condition = { .operand = builder_edge(&walk->builder),
					    .decision = NO_CONDITION };

	builder_move_to(&walk->builder, walk->builder.node);
	return add_test(walk, range, condition, if_true, if_false);
}

static void walk_condition(struct tree_walk *walk, TSNode node, uint32_t if_true, uint32_t if_false,
			   struct decision *decision)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range range = range_of(walk, node);
	enum constness constness = condition_constness(builder->tokens, range);
	struct flow_condition condition = { .decision = decision->first,
					    .is_constant = constness != CONDITION_VARIES };

	if (constness == CONDITION_TRUE || constness == CONDITION_FALSE) {
		builder_assign(builder, range, ROLE_NONE);
		builder_link(builder, builder->node,
			     constness == CONDITION_TRUE ? if_true : if_false);
		return;
	}
	condition.operand = walk_code(walk, node);
	condition.has_hidden_test = follows_member_pointer(builder->tokens, range);
	if (builder->file->language != LANGUAGE_RUST)
		condition.comparison = condition_comparison(builder, walk->macros, range);
	decision->last = add_test(walk, range, condition, if_true, if_false);
	decision->first = MIN(decision->first, decision->last);
}

static void walk_tests(struct tree_walk *walk, TSNode node, uint32_t if_true, uint32_t if_false,
		       struct decision *decision);

static void walk_side(struct tree_walk *walk, TSNode node, uint32_t if_true, uint32_t if_false,
		      struct decision *decision)
{
	struct token_range range = range_of(walk, node);
	uint32_t depth = builder_open_region(&walk->builder, shown_part(&walk->builder, range));

	walk_tests(walk, node, if_true, if_false, decision);
	builder_close_region(&walk->builder, depth, range);
}

/* The first condition of @decision from the index @first on. Others may be nested in it. */
static uint32_t next_operand(const struct flow_graph *graph, const struct decision *decision,
			     uint32_t first)
{
	while (first < graph->conditions->len &&
	       flow_condition(graph, first)->decision != decision->first)
		first++;
	return first < graph->conditions->len ? first : NO_CONDITION;
}

/* Walks the && or || at @inner, which with what stands around it is @whole. */
static void walk_logical(struct tree_walk *walk, struct token_range whole, TSNode inner,
			 uint32_t yes, uint32_t no, struct decision *decision)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range left, sign;
	uint32_t start = builder->graph->conditions->len, middle, before, after;
	bool is_and;

	if (!walk_descend(walk))
		return;
	left = range_of(walk, ts_node_child(inner, 0));
	sign = range_of(walk, ts_node_child(inner, 1));
	is_and = builder->tokens[sign.first].kind == TOKEN_AND;
	middle = builder_new_node(builder);
	builder_continue_lines(builder, (struct token_range){ sign.first, sign.last + 1 },
			       builder_edge(builder));

	builder_assign(builder, (struct token_range){ whole.first, left.first }, ROLE_OPERATOR);
	builder_assign(builder, (struct token_range){ range_of(walk, inner).last, whole.last },
		       ROLE_OPERATOR);
	walk_side(walk, ts_node_child(inner, 0), is_and ? middle : yes, is_and ? no : middle,
		  decision);
	before = decision->last;
	after = builder->graph->conditions->len;
	builder_move_to(builder, middle);
	builder_assign(builder, sign, ROLE_OPERATOR);
	walk_side(walk, ts_node_child(inner, 2), yes, no, decision);
	builder_assign_conditions(builder, sign, before,
				  next_operand(builder->graph, decision, after));
	builder_list_condition(builder, start, after);
	builder_list_condition(builder, after, builder->graph->conditions->len);
	walk->depth--;
}

/* The operands inside a hint give a value, which is then tested like any condition. */
static void walk_hint(struct tree_walk *walk, TSNode node, TSNode inner, bool is_negated,
		      const uint32_t outcomes[2], struct decision *decision)
{
	struct flow_builder *builder = &walk->builder;
	uint32_t values[] = { builder_new_node(builder), builder_new_node(builder) };
	uint32_t first = builder->graph->conditions->len;
	struct flow_condition hint = { .operand = builder_edge(builder) };

	walk_logical(walk, range_of(walk, node), inner, values[is_negated], values[!is_negated],
		     decision);
	hint.test = hint.operand;
	hint.true_edge = builder_link(builder, values[0], outcomes[0]);
	hint.false_edge = builder_link(builder, values[1], outcomes[1]);
	hint.decision = builder->graph->conditions->len;
	hint.operand_count = hint.decision - first;
	if (!hint.operand_count)
		return;
	flow_condition(builder->graph, hint.decision - 1)->ends_value = true;
	builder_add_condition(builder, range_of(walk, node), hint);
}

static TSNode arm_of(TSNode conditional, int number)
{
	return field_of(conditional, number ? "alternative" : "consequence");
}

/* CONDITION_TRUE or CONDITION_FALSE if the arm of a ?: is a literal. */
static enum constness truth_of_arm(const struct tree_walk *walk, TSNode conditional, int number)
{
	TSNode arm = arm_of(conditional, number);

	return ts_node_is_null(arm) ? CONDITION_VARIES
				    : arm_constness(walk->builder.tokens, range_of(walk, arm));
}

static uint8_t count_literal_arms(const struct tree_walk *walk, TSNode node)
{
	if (construct_of(walk, node) != CONSTRUCT_CONDITIONAL ||
	    condition_constness(walk->builder.tokens, range_of(walk, node)) != CONDITION_VARIES)
		return 0;
	return (truth_of_arm(walk, node, 0) >= CONDITION_FALSE) +
	       (truth_of_arm(walk, node, 1) >= CONDITION_FALSE);
}

static void walk_arms(struct tree_walk *walk, TSNode node, const uint32_t ends[2]);

/* Walks a condition such as "has_room ? (add(), 1) : 0", in which an arm decides the outcome. */
static void walk_choice(struct tree_walk *walk, TSNode node, TSNode inner, bool is_negated,
			const uint32_t outcomes[2], struct decision *decision)
{
	struct flow_builder *builder = &walk->builder;
	const uint32_t values[] = { builder_new_node(builder), builder_new_node(builder) };
	const uint32_t either = builder_new_node(builder);
	struct flow_condition choice = { .operand = builder_edge(builder),
					 .decision = decision->first,
					 .literal_arms = count_literal_arms(walk, inner) };
	uint32_t ends[2];

	if (!walk_descend(walk))
		return;
	for (int i = 0; i < 2; i++) {
		enum constness truth = truth_of_arm(walk, inner, i);

		ends[i] = truth < CONDITION_FALSE
				  ? either
				  : values[(truth == CONDITION_FALSE) != is_negated];
	}
	builder_assign(builder, range_of(walk, node), ROLE_CODE);
	flow_edge(builder->graph, choice.operand)->flags |= EDGE_HAS_EXPRESSION;
	walk_arms(walk, inner, ends);
	for (int i = 0; i < 2 && choice.literal_arms == 1; i++)
		builder_link(builder, either, values[i]);
	choice.test = choice.operand;
	choice.true_edge = builder_link(builder, values[0], outcomes[0]);
	choice.false_edge = builder_link(builder, values[1], outcomes[1]);
	decision->last = add_condition(builder, range_of(walk, node), choice);
	decision->first = MIN(decision->first, decision->last);
	walk->depth--;
}

static void walk_tests(struct tree_walk *walk, TSNode node, uint32_t if_true, uint32_t if_false,
		       struct decision *decision)
{
	const uint32_t outcomes[] = { if_true, if_false };
	struct wrapping wrapping = { 0 };
	TSNode inner = unwrap(walk, node, &wrapping);

	if (count_literal_arms(walk, inner))
		walk_choice(walk, node, inner, wrapping.is_negated, outcomes, decision);
	else if (!is_logical(walk, inner) || ts_node_child_count(inner) != 3)
		walk_condition(walk, node, if_true, if_false, decision);
	else if (wrapping.has_hint)
		walk_hint(walk, node, inner, wrapping.is_negated, outcomes, decision);
	else
		walk_logical(walk, range_of(walk, node), inner, outcomes[wrapping.is_negated],
			     outcomes[!wrapping.is_negated], decision);
}

struct decision walk_decision(struct tree_walk *walk, TSNode node, uint32_t if_true,
			      uint32_t if_false)
{
	struct decision decision = { NO_CONDITION, NO_CONDITION };

	walk_side(walk, node, if_true, if_false, &decision);
	return decision;
}

static void mark_value(const struct flow_graph *graph, struct decision decision)
{
	for (uint32_t i = decision.first; i != NO_CONDITION && i <= decision.last; i++)
		flow_condition(graph, i)->picks_value = true;
}

/* gcc turns "!(a && b)" into "!a || !b", and puts the code of an operand at the "!". */
static bool is_logical_value(const struct tree_walk *walk, TSNode node)
{
	struct wrapping wrapping = { 0 };
	TSNode inner =
		construct_of(walk, node) == CONSTRUCT_UNARY ? unwrap(walk, node, &wrapping) : node;

	return is_logical(walk, inner) && ts_node_child_count(inner) == 3 && !wrapping.has_hint;
}

static void walk_logical_value(struct tree_walk *walk, TSNode node)
{
	struct decision decision = { NO_CONDITION, NO_CONDITION };
	struct flow_builder *builder = &walk->builder;
	uint32_t if_true = builder_new_node(builder), if_false = builder_new_node(builder);

	walk_tests(walk, node, if_true, if_false, &decision);
	mark_value(builder->graph, decision);
	if (decision.last != NO_CONDITION)
		flow_condition(builder->graph, decision.last)->ends_value = true;
	builder_move_to(builder, if_true);
	builder_join(builder, builder_new_node(builder));
	builder_link(builder, if_false, builder->node);
	/* g++ converts the result at the last token, though the last operand may not have run. */
	builder_disown_token(builder, range_of(walk, node).last);
}

/* Walks a ?: up to the ends of its arms. GNU C lets the first arm be left out. */
static void walk_arms(struct tree_walk *walk, TSNode node, const uint32_t ends[2])
{
	struct flow_builder *builder = &walk->builder;
	TSNode test = field_of(node, "condition");
	TSNode arms[] = { arm_of(node, 0), arm_of(node, 1) };
	uint32_t starts[] = { builder_new_node(builder), builder_new_node(builder) };
	uint32_t signs[] = { range_of(walk, test).last + 1, range_of(walk, arms[1]).first - 1 };
	uint32_t start = builder->graph->conditions->len, after;
	struct decision decision;

	builder_continue_lines(builder, (struct token_range){ signs[0], signs[0] },
			       builder_edge(builder));
	builder_continue_lines(builder, (struct token_range){ signs[1], signs[1] + 1 },
			       builder_edge(builder));
	decision = walk_decision(walk, test, starts[0], starts[1]);
	after = builder->graph->conditions->len;
	mark_value(builder->graph, decision);

	for (int i = 0; i < 2; i++) {
		struct token_range sign = { signs[i], signs[i] };

		builder_move_to(builder, starts[i]);
		builder_assign(builder, sign, ROLE_OPERATOR);
		builder_assign_conditions(builder, sign, decision.last, decision.first);
		if (!ts_node_is_null(arms[i]))
			walk_arm(walk, arms[i], walk_expression);
		builder_link(builder, builder->node, ends[i]);
	}
	builder_list_condition(builder, start, after);
	/* g++ may put the code of both arms at the last token. */
	builder_disown_token(builder, range_of(walk, node).last);
}

static void walk_conditional(struct tree_walk *walk, TSNode node)
{
	const uint32_t end = builder_new_node(&walk->builder);

	walk_arms(walk, node, (const uint32_t[]){ end, end });
	builder_move_to(&walk->builder, end);
}

/* Rust's "value?" returns an error, and has a region for that. */
static void walk_propagation(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	struct token_range sign = range_of(walk, ts_node_child(node, 1));
	uint32_t fork;

	walk_operand(walk, ts_node_child(node, 0));
	fork = builder->node;
	builder_join(builder, builder_new_node(builder));
	builder_mark_region(builder, sign);
	builder_link(builder, builder->node, NODE_OUTSIDE);
	builder_move_to(builder, fork);
	builder_join(builder, builder_new_node(builder));
	builder->needs_region = true;
	walk->jumps++;
}

static void walk_let(struct tree_walk *walk, TSNode node)
{
	struct flow_builder *builder = &walk->builder;
	TSNode value = field_of(node, "value"), otherwise = field_of(node, "alternative");
	uint32_t fork;

	if (!ts_node_is_null(value))
		walk_operand(walk, value);
	if (ts_node_is_null(otherwise))
		return;
	fork = builder->node;
	builder_join(builder, builder_new_node(builder));
	walk_arm(walk, otherwise, walk_statement);
	builder_move_to(builder, fork);
	builder_join(builder, builder_new_node(builder));
	builder->needs_region = true;
}

/* Walks the parts of an expression that steer control. The rest already has its edge. */
static void walk_operand(struct tree_walk *walk, TSNode node)
{
	enum construct construct = construct_of(walk, node);

	if (construct == CONSTRUCT_UNEVALUATED || !ts_node_child_count(node) || !walk_descend(walk))
		return;
	if (construct >= CONSTRUCT_BLOCK)
		walk_statement(walk, node);
	else if (construct == CONSTRUCT_CONDITIONAL)
		walk_conditional(walk, node);
	else if (construct == CONSTRUCT_PROPAGATION)
		walk_propagation(walk, node);
	else if (construct == CONSTRUCT_LET)
		walk_let(walk, node);
	else if (is_logical_value(walk, node))
		walk_logical_value(walk, node);
	else
		walk_children(walk, node, walk_operand);
	walk->depth--;
}
