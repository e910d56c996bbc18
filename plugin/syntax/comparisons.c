// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/comparisons.h"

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
	if (name + 1 >= end || tokens[name + 1].kind != '<')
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

enum constness condition_constness(const struct token *tokens, struct token_range range)
{
	static const char *const falses[] = { "0", "false", NULL };
	static const char *const trues[] = { "1", "true", NULL };
	bool is_negated = strip(tokens, &range);
	const struct token *token = &tokens[range.first];

	if (range.first == range.last && token->kind == TOKEN_STRING && *token->text == '"')
		return is_negated ? CONDITION_FALSE : CONDITION_TRUE;
	if (range.first == range.last &&
	    (token_is_any(token, falses) || token_is_any(token, trues)))
		return token_is_any(token, trues) != is_negated ? CONDITION_TRUE : CONDITION_FALSE;
	return is_constant(tokens, range.first, range.last + 1) ? CONDITION_CONSTANT
								: CONDITION_VARIES;
}

/* Compilers swap the sides of an inequality freely, unless the right one is a constant. */
static enum comparison compare(const struct token *tokens, uint32_t sign, uint32_t end)
{
	uint8_t kind = tokens[sign].kind;

	if (kind == TOKEN_EQUAL || kind == TOKEN_UNEQUAL)
		return kind == TOKEN_EQUAL ? COMPARISON_EQUAL : COMPARISON_UNEQUAL;
	if (!is_constant(tokens, sign + 1, end))
		return COMPARISON_UNKNOWN;
	return kind == '<' || kind == TOKEN_LESS_EQUAL ? COMPARISON_LESS : COMPARISON_GREATER;
}

enum comparison condition_comparison(const struct token *tokens, struct token_range range)
{
	static const enum comparison opposites[] = {
		[COMPARISON_EQUAL] = COMPARISON_UNEQUAL,
		[COMPARISON_UNEQUAL] = COMPARISON_EQUAL,
		[COMPARISON_LESS] = COMPARISON_GREATER,
		[COMPARISON_GREATER] = COMPARISON_LESS,
	};
	bool is_negated = strip(tokens, &range);
	enum comparison comparison = COMPARISON_UNEQUAL; /* to 0 */
	unsigned int signs = 0;

	for (uint32_t i = range.first; i <= range.last; i = token_skip(tokens, i)) {
		uint8_t kind = tokens[i].kind;

		if (kind == '<' || kind == '>' ||
		    (kind >= TOKEN_EQUAL && kind <= TOKEN_GREATER_EQUAL)) {
			comparison = compare(tokens, i, range.last + 1);
			signs++;
		} else if (token_steers_control(&tokens[i]) || kind == ',') {
			return COMPARISON_UNKNOWN;
		}
	}
	/* A macro may hide a comparison of any kind. */
	if (signs > 1 || (!signs && tokens[range.first].flags & TOKEN_STARTS_USE &&
			  tokens[range.first].flags & TOKEN_ENDS_USE))
		return COMPARISON_UNKNOWN;
	return is_negated ? opposites[comparison] : comparison;
}
