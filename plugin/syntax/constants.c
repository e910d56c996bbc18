// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/constants.h"

#include "syntax/enumerators.h"
#include "syntax/macros.h"

/* The work for one constant, with all that it is defined by. */
#define MAX_STEPS 256
#define MAX_LITERAL_SIZE 32

struct evaluator {
	const struct macro_table *table;
	const struct token *token, *end;
	int *steps; /* that are left; below 0 after any failure */
};

static uint64_t evaluate(const struct macro_table *table, const struct token *tokens,
			 uint32_t count, int *steps);
static uint64_t read_expression(struct evaluator *evaluator, int precedence);

static uint64_t fail(struct evaluator *evaluator)
{
	*evaluator->steps = -1;
	return 0;
}

static bool accept(struct evaluator *evaluator, uint8_t kind)
{
	if (evaluator->token == evaluator->end || evaluator->token->kind != kind)
		return false;
	evaluator->token++;
	return true;
}

/* Whether a plain char above 127 is negative depends on the compiler's options. */
static uint64_t read_character(struct evaluator *evaluator, const char *text, bool is_wide)
{
	static const char names[] = "abfnrtv", codes[] = "\a\b\f\n\r\t\v";
	uint64_t value = (uint8_t)text[0];
	char *end = (char *)text + 1;

	if (text[0] == '\\' && text[1]) {
		if (strchr("xuU", text[1]))
			value = g_ascii_strtoull(text + 2, &end, 16);
		else if (g_ascii_isdigit(text[1]))
			value = g_ascii_strtoull(text + 1, &end, 8);
		else if (strchr(names, *end++))
			value = (uint8_t)codes[strchr(names, text[1]) - names];
		else
			value = (uint8_t)text[1];
	}
	return !text[0] || strcmp(end, "'") != 0 || (value > INT8_MAX && !is_wide) ? fail(evaluator)
										   : value;
}

static uint64_t read_literal(struct evaluator *evaluator, const struct token *token)
{
	char text[MAX_LITERAL_SIZE + 1] = "", *end;
	uint64_t value;

	if (token->size > MAX_LITERAL_SIZE)
		return fail(evaluator);
	memcpy(text, token->text, token->size);
	end = strchr(text, '\'');
	if (end && !g_ascii_isdigit(text[0]))
		return read_character(evaluator, end + 1, end > text);
	value = text[1] == 'b' ? g_ascii_strtoull(text + 2, &end, 2)
			       : g_ascii_strtoull(text, &end, 0);
	return end[strspn(end, "uUlL")] ? fail(evaluator) : value;
}

/*
 * All the enumerators of this name must agree, and no variable may have it too. If one is in an
 * enum named @scope, only those that are count.
 */
static uint64_t read_enumerator(struct evaluator *evaluator, const struct token *name,
				const struct token *scope)
{
	GPtrArray *candidates = g_hash_table_lookup(evaluator->table->enumerators, name);
	bool is_scoped = false, found = false;
	uint64_t value = 0;

	if (!candidates || (*evaluator->steps -= (int)MIN(candidates->len, MAX_STEPS)) < 0)
		return fail(evaluator);
	FOR_EACH_POINTER(const struct enumerator, candidate, candidates)
		is_scoped |= scope && candidate->type.size && tokens_equal(&candidate->type, scope);
	FOR_EACH_POINTER(const struct enumerator, candidate, candidates) {
		const GArray *initializer = candidate->initializer;
		uint64_t own = candidate->steps;

		if (is_scoped && !tokens_equal(&candidate->type, scope))
			continue;
		if (candidate->is_variable)
			return fail(evaluator);
		if (initializer)
			own += evaluate(evaluator->table, (const void *)initializer->data,
					initializer->len, evaluator->steps);
		if (found && own != value)
			return fail(evaluator);
		found = true;
		value = own;
	}
	return value;
}

static uint64_t read_operand(struct evaluator *evaluator);

static uint64_t read_name(struct evaluator *evaluator, const struct token *name)
{
	static const char *const zeros[] = { "NULL", "nullptr", "false", NULL };
	const struct token *scope = NULL;

	if (token_is_any(name, zeros))
		return 0;
	if (token_is(name, "static_cast")) {
		while (evaluator->token < evaluator->end && evaluator->token->kind != '(')
			evaluator->token++;
		return read_operand(evaluator);
	}
	while (accept(evaluator, TOKEN_SCOPE) && accept(evaluator, TOKEN_NAME)) {
		scope = name;
		name += 2;
	}
	return read_enumerator(evaluator, name, scope);
}

/* After an opening bracket, passes over a type's name and the closing bracket, if they come. */
static bool accept_cast(struct evaluator *evaluator)
{
	const struct token *token = evaluator->token;

	while (token < evaluator->end && (token->kind == TOKEN_NAME || token->kind == '*'))
		token++;
	if (token == evaluator->token || token + 1 >= evaluator->end || token->kind != ')' ||
	    (token[1].kind != '(' && token[1].kind != TOKEN_NAME && token[1].kind != TOKEN_NUMBER))
		return false;
	evaluator->token = token + 1;
	return true;
}

static uint64_t read_operand(struct evaluator *evaluator)
{
	const struct token *token = evaluator->token;
	uint64_t value;

	if (--*evaluator->steps < 0)
		return 0;
	if (accept(evaluator, TOKEN_NUMBER))
		return read_literal(evaluator, token);
	if (accept(evaluator, TOKEN_NAME))
		return read_name(evaluator, token);
	if (accept(evaluator, '-'))
		return -read_operand(evaluator);
	if (!accept(evaluator, '('))
		return fail(evaluator);
	if (accept_cast(evaluator))
		return read_operand(evaluator);
	value = read_expression(evaluator, 1);
	return accept(evaluator, ')') ? value : fail(evaluator);
}

/* How tightly @token binds, or 0 if it is no operator that is worked out here. */
static int precedence_of(const struct token *token)
{
	static const char *const operators[] = { "|", "^", "&", "<<", "+", "-", "*" };
	static const int precedences[] = { 1, 2, 3, 4, 5, 5, 6 };

	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
		if (token_is(token, operators[i]))
			return precedences[i];
	return 0;
}

static uint64_t apply(char sign, uint64_t left, uint64_t right)
{
	switch (sign) {
	case '|':
		return left | right;
	case '^':
		return left ^ right;
	case '&':
		return left & right;
	case '<':
		return left << right % 64;
	case '+':
		return left + right;
	case '-':
		return left - right;
	default:
		return left * right;
	}
}

/* Reads as far as the operators bind at least as tightly as @precedence. */
static uint64_t read_expression(struct evaluator *evaluator, int precedence)
{
	uint64_t value = read_operand(evaluator);

	while (*evaluator->steps >= 0 && evaluator->token < evaluator->end &&
	       precedence_of(evaluator->token) >= precedence) {
		const struct token *sign = evaluator->token++;

		value = apply(*sign->text, value,
			      read_expression(evaluator, precedence_of(sign) + 1));
	}
	return value;
}

static uint64_t evaluate(const struct macro_table *table, const struct token *tokens,
			 uint32_t count, int *steps)
{
	struct evaluator evaluator = { table, tokens, .steps = steps };
	g_autoptr(GArray) expanded = NULL;
	bool has_macro = false;
	uint64_t value;

	if (!count || (*steps -= (int)MIN(count, MAX_STEPS)) < 0)
		return fail(&evaluator);
	for (uint32_t i = 0; i < count && !has_macro; i++)
		has_macro = tokens[i].kind == TOKEN_NAME &&
			    g_hash_table_contains(table->macros, &tokens[i]);
	if (has_macro) {
		expanded = macros_expand_all(tokens, count, table->macros, *steps);
		evaluator.token = (const void *)expanded->data;
		count = expanded->len;
	}
	evaluator.end = evaluator.token + count;
	value = read_expression(&evaluator, 1);
	return evaluator.token == evaluator.end ? value : fail(&evaluator);
}

bool constant_value(const struct macro_table *table, const struct token *tokens, uint32_t count,
		    int64_t *value)
{
	int steps = MAX_STEPS;

	*value = (int64_t)evaluate(table, tokens, count, &steps);
	return steps >= 0;
}
