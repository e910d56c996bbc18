// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/comparisons.h"

#include "syntax/constants.h"

/* Only so many tokens tell one subject from another, and so many edges lie between two tests. */
#define MAX_SUBJECT_TOKENS 32
#define MAX_LINK_EDGES 8

static bool is_operand(const struct token *tokens, uint32_t first, uint32_t last)
{
	for (uint32_t i = first; i <= last; i = token_skip(tokens, i)) {
		uint8_t kind = tokens[i].kind;

		if (!token_opens(&tokens[i]) && !token_ends_operand(&tokens[i]) && kind != '.' &&
		    kind != TOKEN_ARROW && kind != TOKEN_SCOPE &&
		    !(i == first && strchr("*!", kind)))
			return false;
	}
	return true;
}

/* Takes off the brackets and the "!" around a condition. Returns whether that negated it. */
static bool strip(const struct token *tokens, struct token_range *range)
{
	bool is_negated = false;

	while (range->first < range->last) {
		const struct token *first = &tokens[range->first];

		if (first->kind == '(' && first->partner == range->last &&
		    range->first + 1 < range->last)
			range->last--;
		else if (first->kind == '!' && is_operand(tokens, range->first + 1, range->last))
			is_negated = !is_negated;
		else
			break;
		range->first++;
	}
	return is_negated;
}

/* The index after a type trait such as std::is_same<A, B>::value or is_same_v<A, B>, or @index. */
static uint32_t skip_trait(const struct token *tokens, uint32_t index, uint32_t end)
{
	uint32_t name = index, next;

	while (name + 2 < end && tokens[name + 1].kind == TOKEN_SCOPE)
		name += 2;
	if (name + 1 >= end || tokens[name + 1].kind != '<' ||
	    tokens[name + 1].text != tokens[name].text + tokens[name].size)
		return name > index && token_is(&tokens[name], "value") ? name + 1 : index;
	next = token_skip_angles(tokens, name + 1, end);
	if (next == NO_TOKEN)
		return index;
	if (next + 1 < end && tokens[next].kind == TOKEN_SCOPE &&
	    (next + 2 == end || tokens[next + 2].kind != '('))
		return next + 2;
	return next == end || (tokens[next].kind != '(' && !token_ends_operand(&tokens[next]))
		       ? next
		       : index;
}

static bool is_constant(const struct token *tokens, uint32_t first, uint32_t end)
{
	for (uint32_t i = first, next; i < end; i = next) {
		next = tokens[i].kind == TOKEN_NAME ? skip_trait(tokens, i, end) : i;
		if (next > i)
			continue;
		next = i + 1;
		if (token_is(&tokens[i], "sizeof") && next < end)
			next = token_skip(tokens, next + (tokens[next].kind == TOKEN_ELLIPSIS));
		else if (tokens[i].effects & HIDES_VARIABLE || tokens[i].kind == '[' ||
			 tokens[i].kind == TOKEN_ARROW || tokens[i].kind == '=')
			return false;
	}
	return true;
}

/* CONDITION_TRUE or CONDITION_FALSE if @token is a literal, and else CONDITION_VARIES. */
static enum constness truth_of_literal(const struct token *token)
{
	static const char *const falses[] = { "false", "NULL", "nullptr", "'\\0'", NULL };

	if (token->kind == TOKEN_NUMBER && g_ascii_isdigit(*token->text)) {
		g_autofree char *text = g_strndup(token->text, token->size);
		char *suffix;
		bool is_true = g_ascii_strtoull(text, &suffix, 0);

		if (!suffix[strspn(suffix, "uUlL")])
			return is_true ? CONDITION_TRUE : CONDITION_FALSE;
	}
	if (token_is(token, "true") || (token->kind == TOKEN_STRING && *token->text == '"'))
		return CONDITION_TRUE;
	return token_is_any(token, falses) ? CONDITION_FALSE : CONDITION_VARIES;
}

enum constness condition_constness(const struct token *tokens, struct token_range range)
{
	bool is_negated = strip(tokens, &range);
	enum constness truth;

	/* "while ((void)0, 0)" keeps some compilers from warning. */
	if (range.first + 2 < range.last && tokens[range.last - 1].kind == ',' &&
	    is_constant(tokens, range.first, range.last))
		range.first = range.last;
	truth = range.first == range.last ? truth_of_literal(&tokens[range.first])
					  : CONDITION_VARIES;
	if (truth != CONDITION_VARIES)
		return (truth == CONDITION_TRUE) != is_negated ? CONDITION_TRUE : CONDITION_FALSE;
	return is_constant(tokens, range.first, range.last + 1) ? CONDITION_CONSTANT
								: CONDITION_VARIES;
}

enum constness arm_constness(const struct token *tokens, struct token_range range)
{
	struct token_range inside = range;

	if (!strip(tokens, &inside) && inside.first < inside.last &&
	    tokens[inside.last - 1].kind == ',')
		range.first = range.last = inside.last;
	return condition_constness(tokens, range);
}

/* The tokens of @range as the file has them, with the arguments of their macros, if it does. */
static const struct token *written_tokens(const struct flow_builder *builder,
					  struct token_range range, uint32_t *count)
{
	const struct token *first = &builder->tokens[range.first],
			   *last = &builder->tokens[range.last];

	*count = range.last + 1 - range.first;
	if (token_is_inside_macro(first, TOKEN_STARTS_USE) ||
	    token_is_inside_macro(last, TOKEN_ENDS_USE))
		return first;
	*count = last->last_origin + 1 - first->first_origin;
	return syntax_token(builder->file, first->first_origin);
}

static bool find_value(const struct flow_builder *builder, const struct macro_table *macros,
		       struct token_range range, int64_t *value)
{
	uint32_t count;
	const struct token *tokens = written_tokens(builder, range, &count);

	return constant_value(macros, tokens, count, value);
}

/* A subject that changes itself, as "*p++" does, is like no other. */
static uint32_t hash_subject(const struct flow_builder *builder, struct token_range range)
{
	static const char *const changers[] = { "++", "--", "+=", "-=", "<<=", ">>=", NULL };
	uint32_t count, hash = 0;
	const struct token *tokens = written_tokens(builder, range, &count);

	for (uint32_t i = 0; i < MIN(count, MAX_SUBJECT_TOKENS); i++) {
		if (tokens[i].kind == '=' ||
		    (tokens[i].kind == TOKEN_OPERATOR && token_is_any(&tokens[i], changers)))
			return range.first;
		if (!token_opens(&tokens[i]) && !token_closes(&tokens[i]))
			hash = hash * 31 + token_hash(&tokens[i]);
	}
	return hash;
}

/* The enum ordering for which the sign of a comparison holds, or 0 for any other token. */
static uint8_t meaning_of(const struct token *sign)
{
	switch (sign->kind) {
	case '<':
		return IS_BELOW;
	case TOKEN_LESS_EQUAL:
		return IS_BELOW | IS_EQUAL;
	case TOKEN_EQUAL:
		return IS_EQUAL;
	case TOKEN_UNEQUAL:
		return IS_UNEQUAL;
	case TOKEN_GREATER_EQUAL:
		return IS_ABOVE | IS_EQUAL;
	case '>':
		return IS_ABOVE;
	default:
		return 0;
	}
}

/* Whether a constant is added to the subject in @range. Compilers move it to the other side. */
static bool has_offset(const struct flow_builder *builder, const struct macro_table *macros,
		       struct token_range range)
{
	const struct token *tokens = builder->tokens;
	uint32_t sign = NO_TOKEN;
	int64_t offset;

	strip(tokens, &range);
	for (uint32_t i = range.first; i < range.last; i = token_skip(tokens, i))
		if (i > range.first && (tokens[i].kind == '+' || tokens[i].kind == '-') &&
		    token_ends_operand(&tokens[i - 1]))
			sign = i;
	return sign != NO_TOKEN &&
	       find_value(builder, macros, (struct token_range){ sign + 1, range.last }, &offset);
}

/* Compilers swap the sides of an inequality freely, unless one of them is a constant. */
static struct comparison compare(const struct flow_builder *builder,
				 const struct macro_table *macros, struct token_range range,
				 uint32_t sign)
{
	struct comparison comparison = { .true_if = meaning_of(&builder->tokens[sign]),
					 .has_sign = true };
	struct token_range left = { range.first, sign - 1 }, right = { sign + 1, range.last };
	bool is_inequality = ordering_is_inequality(comparison.true_if);

	if (find_value(builder, macros, right, &comparison.constant)) {
		comparison.has_constant = !has_offset(builder, macros, left);
		comparison.subject = hash_subject(builder, left);
	} else if (find_value(builder, macros, left, &comparison.constant)) {
		comparison.has_constant = !has_offset(builder, macros, right);
		comparison.subject = hash_subject(builder, right);
		comparison.true_if ^= is_inequality ? IS_UNEQUAL : 0;
	} else if (is_inequality && !is_constant(builder->tokens, right.first, right.last + 1)) {
		comparison.true_if = 0;
	}
	return comparison;
}

static bool is_cast(const struct token *token)
{
	return token->size > strlen("_cast") &&
	       !memcmp(token->text + token->size - strlen("_cast"), "_cast", strlen("_cast"));
}

struct comparison condition_comparison(const struct flow_builder *builder,
				       const struct macro_table *macros, struct token_range range)
{
	const struct token *tokens = builder->tokens;
	bool is_negated = strip(tokens, &range);
	struct comparison comparison = { 0 };
	uint32_t sign = NO_TOKEN;

	for (uint32_t i = range.first; i <= range.last; i = token_skip(tokens, i)) {
		if (is_cast(&tokens[i]) && i < range.last && tokens[i + 1].kind == '<')
			i = MIN(token_skip_angles(tokens, i + 1, range.last), range.last);
		if (token_steers_control(&tokens[i]) || tokens[i].kind == ',' ||
		    (meaning_of(&tokens[i]) &&
		     (sign != NO_TOKEN || i == range.first || i == range.last)))
			return comparison;
		if (meaning_of(&tokens[i]))
			sign = i;
	}
	if (sign != NO_TOKEN)
		comparison = compare(builder, macros, range, sign);
	/* A macro may hide a comparison of any kind. */
	else if (range.first < range.last || !(tokens[range.first].flags & TOKEN_UNEXPANDED))
		comparison = (struct comparison){ 0, hash_subject(builder, range), IS_UNEQUAL,
						  .has_constant = true };
	if (is_negated && comparison.true_if)
		comparison.true_if ^= IS_ANY;
	return comparison;
}

struct comparison case_comparison(const struct flow_builder *builder,
				  const struct macro_table *macros, struct token_range range)
{
	struct comparison comparison = { .true_if = IS_EQUAL, .has_sign = true };

	comparison.has_constant = range.first <= range.last &&
				  find_value(builder, macros, range, &comparison.constant);
	return comparison;
}

/* The condition that is tested after @edge with nothing in between, or NO_CONDITION. */
static uint32_t condition_after(const struct flow_graph *graph, uint32_t edge,
				const uint32_t *ways_on, const uint32_t *tested)
{
	for (int i = 0; i < MAX_LINK_EDGES; i++) {
		edge = ways_on[flow_edge(graph, edge)->to];
		if (edge >= graph->edges->len)
			break;
		if (flow_edge(graph, edge)->flags & EDGE_HAS_EXPRESSION)
			return tested[edge];
	}
	return NO_CONDITION;
}

/* A new array of how many ways lead to each node. An empty edge passes on those of its start. */
static uint32_t *count_ways_in(const struct flow_graph *graph, const uint32_t *ways_on)
{
	uint32_t *ways_in = g_new0(uint32_t, graph->node_count);

	FOR_EACH(const struct flow_edge, edge, graph->edges)
		ways_in[edge->to]++;
	for (uint32_t i = 0; i < graph->edges->len; i++) {
		const struct flow_edge *edge = flow_edge(graph, i);

		if (ways_on[edge->from] == i && !(edge->flags & EDGE_HAS_EXPRESSION))
			ways_in[edge->to] += ways_in[edge->from] - 1;
	}
	return ways_in;
}

void link_comparisons(struct flow_graph *graph)
{
	/* For each node its only edge out, if it has just one; for each edge what it evaluates. */
	g_autofree uint32_t *ways_on = g_new(uint32_t, graph->node_count);
	g_autofree uint32_t *tested = g_new(uint32_t, graph->edges->len);
	g_autofree uint32_t *ways_in = NULL;

	memset(ways_on, 0xff, graph->node_count * sizeof(*ways_on));
	memset(tested, 0xff, graph->edges->len * sizeof(*tested));
	for (uint32_t i = 0; i < graph->edges->len; i++) {
		uint32_t from = flow_edge(graph, i)->from;

		ways_on[from] =
			ways_on[from] == NO_EDGE && from != NODE_OUTSIDE ? i : graph->edges->len;
	}
	ways_in = count_ways_in(graph, ways_on);
	for (uint32_t i = graph->conditions->len; i--;) {
		struct flow_condition *own = flow_condition(graph, i);
		const uint32_t outcomes[] = { own->true_edge, own->false_edge };

		if (condition_is_case(own) || !own->comparison.has_constant || own->is_constant)
			continue;
		for (int k = 0; k < 2; k++) {
			uint32_t next = condition_after(graph, outcomes[k], ways_on, tested);

			if (next != NO_CONDITION &&
			    flow_condition(graph, next)->comparison.subject ==
				    own->comparison.subject)
				own->next[k] = next;
		}
		own->ways_in = ways_in[flow_edge(graph, own->operand)->from];
		tested[own->operand] = i;
	}
}
