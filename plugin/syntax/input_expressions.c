// SPDX-License-Identifier: GPL-2.0-only
/* Reduces an expression to what steers control in it, for the parser. */
#include "syntax/input_writer.h"

/* Brackets that are nested deeper than this become a placeholder. */
#define MAX_DEPTH 200

static const char *const unevaluated[] = { "sizeof",	 "decltype", "noexcept",
					   "alignof",	 "_Alignof", "typeof",
					   "__typeof__", "_Generic", "__builtin_constant_p",
					   NULL };

static bool any_steers(const struct writer *writer, uint32_t first, uint32_t end)
{
	return writer->steering[end] > writer->steering[first];
}

static void write_group(struct writer *writer, uint32_t index, uint32_t first)
{
	const struct token *open = &writer->tokens[index];
	bool is_call = index > first && (open[-1].kind == TOKEN_NAME || open[-1].kind == ']');
	/* The parser would take "(x) && y" for a cast of a label's address. */
	bool is_cast = writer->tokens[open->partner + 1].kind != TOKEN_AND;

	hide(writer,
	     open->kind == '['	 ? "[0]"
	     : open->kind == '{' ? "{}"
	     : is_call		 ? "()"
	     : is_cast		 ? "(x)"
				 : "(0)",
	     index, open->partner + 1);
}

/* The end of a string that is made of literals and macros, as in "%" PRIu64 "\n". */
static uint32_t end_of_string(const struct token *tokens, uint32_t index, uint32_t end)
{
	uint32_t next = index;

	while (next < end &&
	       (tokens[next].kind == TOKEN_STRING ||
		(tokens[next].kind == TOKEN_NAME &&
		 (next > index || (next + 1 < end && tokens[next + 1].kind == TOKEN_STRING)))))
		next++;
	return next;
}

/* Whether "a<b && c>-1" begins at @index. A template's arguments would have a type or a trait. */
static bool compares_tightly(const struct token *tokens, uint32_t index, uint32_t end)
{
	const uint32_t close = token_skip_angles(tokens, index, end);
	bool is_logical = false;

	for (uint32_t i = index + 1; close != NO_TOKEN && i + 1 < close;
	     i = token_skip(tokens, i)) {
		if (strchr("<,", tokens[i].kind) || tokens[i].kind == TOKEN_SCOPE ||
		    g_ascii_isupper(*tokens[i].text))
			return false;
		is_logical |= (tokens[i].kind == TOKEN_AND && i + 2 < close) ||
			      tokens[i].kind == TOKEN_OR;
	}
	return is_logical;
}

/*
 * Returns the text to show for the token @index, or NULL for its own. Without knowing the names,
 * the parser would take "a < b && c > (d)" for a template. People put no blank after a template's
 * "<".
 */
static const char *spelling_of(const struct token *tokens, uint32_t index, uint32_t end)
{
	const struct token *token = &tokens[index];

	if (token->kind == '<' && index + 1 < end &&
	    ((token[1].line == token->line && token[1].column == token->column + 2 &&
	      token->text[-1] == ' ') ||
	     compares_tightly(tokens, index, end)))
		return "==";
	return token->kind == TOKEN_NUMBER ? "0" : NULL;
}

static void write_operands(struct writer *writer, uint32_t first, uint32_t end)
{
	const struct token *tokens = writer->tokens;

	for (uint32_t i = first, next; i < end; i = next) {
		next = end_of_string(tokens, i, end);
		if (next > i) {
			hide(writer, "0", i, next);
			continue;
		}
		next = token_skip(tokens, i);
		if (tokens[i].kind == TOKEN_NAME && next < end && tokens[next].kind == '(' &&
		    token_is_any(&tokens[i], unevaluated)) {
			next = token_skip(tokens, next);
			put(writer, "x", i, next);
		} else if (tokens[i].kind == TOKEN_THROW) {
			/* The grammar knows a throw only as a statement, not as an arm of a ?:. */
			next = find(tokens, ':', i, end);
			hide(writer, "x", i, next);
		} else if (!token_opens(&tokens[i])) {
			/* ">>" is two tokens, but a shift only without a blank between them. */
			if (i > first && tokens[i].kind == '>' && tokens[i - 1].kind == '>' &&
			    tokens[i - 1].text + 1 == tokens[i].text)
				g_string_truncate(writer->input->text,
						  writer->input->text->len - 1);
			put(writer, spelling_of(tokens, i, end), i, next)->effects =
				own_effects(&tokens[i]);
		} else if ((!any_steers(writer, i, next) &&
			    !(tokens[i].flags & TOKEN_IN_ASSERTION && tokens[i + 1].kind == '{')) ||
			   writer->depth == MAX_DEPTH) {
			write_group(writer, i, first);
		} else {
			writer->depth++;
			copy(writer, i);
			if (tokens[i].kind == '(' && tokens[i + 1].kind == '{')
				write_statements(writer, i + 1, next - 1);
			else
				write_operands(writer, i + 1, next - 1);
			copy(writer, next - 1);
			writer->depth--;
		}
	}
}

static void write_skeleton(struct writer *writer, uint32_t first, uint32_t end);

/* Writes an operand as a chain of calls, whose arguments are those of its groups that steer. */
static void write_skeleton_operand(struct writer *writer, uint32_t first, uint32_t end)
{
	const struct token *tokens = writer->tokens;
	uint32_t rest;

	for (; first + 1 < end && tokens[first].kind == '!'; first++)
		put(writer, "!", first, first + 1);
	rest = first;
	for (uint32_t i = first, next; i < end && writer->depth < MAX_DEPTH; i = next) {
		next = token_skip(tokens, i);
		if (next == i + 1 || !any_steers(writer, i, next) ||
		    (i > first && token_is_any(&tokens[i - 1], unevaluated)))
			continue;
		if (rest < i)
			hide(writer, rest == first ? "x" : ".x", rest, i);
		writer->depth++;
		put(writer, "(", i, i + 1);
		if (tokens[i].kind == '(' && tokens[i + 1].kind == '{')
			write_statements(writer, i + 1, next - 1);
		else
			write_skeleton(writer, i + 1, next - 1);
		put(writer, ")", next - 1, next);
		writer->depth--;
		rest = next;
	}
	if (rest < end)
		hide(writer, rest == first ? "x" : ".x", rest, end);
}

/* The text of the token @index if it separates the operands of a skeleton, and else NULL. */
static const char *separator_at(const struct writer *writer, uint32_t index, int *open_choices)
{
	const struct token *token = &writer->tokens[index];

	switch (token->kind) {
	case TOKEN_AND:
	case TOKEN_OR:
		return !any_steers(writer, index, index + 1) ? NULL
		       : token->kind == TOKEN_AND	     ? "&&"
							     : "||";
	case '?':
		++*open_choices;
		return "?";
	case ':':
		return *open_choices && (*open_choices)-- ? ":" : ",";
	case ',':
		return ",";
	default:
		return (token->kind == '=' || token->kind == TOKEN_OPERATOR) &&
				       token->text[token->size - 1] == '='
			       ? "="
			       : NULL;
	}
}

/* This parses whatever the operands are: types, attributes, or syntax that the grammar lacks. */
static void write_skeleton(struct writer *writer, uint32_t first, uint32_t end)
{
	const struct token *tokens = writer->tokens;
	int open_choices = 0;

	for (uint32_t i = first, next; i < end; i = next) {
		const char *separator = separator_at(writer, i, &open_choices);

		next = token_skip(tokens, i);
		/* The commas between a template's arguments separate nothing. */
		if (tokens[i].kind == '<' && writer->language == LANGUAGE_CXX &&
		    !spelling_of(tokens, i, end)) {
			const uint32_t close = token_skip_angles(tokens, i, end);

			next = close == NO_TOKEN || any_steers(writer, i, close) ? next : close;
		}
		if (!separator || next == end || (i == first && *separator == ','))
			continue;
		write_skeleton_operand(writer, first, i);
		put(writer, separator, i, next);
		first = next;
	}
	write_skeleton_operand(writer, first, end);
}

/* Whether the statement at @first is not run when control passes it. */
static bool is_only_declaration(const struct writer *writer, uint32_t first, uint32_t end)
{
	static const char *const not_run[] = { "typedef",   "static_assert", "_Static_assert",
					       "constexpr", "static",	     "thread_local",
					       NULL };
	static const char *const tags[] = { "struct", "union", "enum", "class", NULL };
	const struct token *token = &writer->tokens[first];

	if (token_is_any(token, not_run) ||
	    (token_is(token, "using") && writer->language == LANGUAGE_CXX))
		return true;
	/* "struct s *p = a ? b : c" does run, but a type's definition has its brace early. */
	return token_is_any(token, tags) && find(writer->tokens, '=', first, end) == end &&
	       (end - first < 3 || token[1].kind == '{' || token[2].kind == '{' ||
		token[2].kind == ':' || token_is(token, "class") || token_is(token + 1, "class"));
}

void write_expression(struct writer *writer, uint32_t first, uint32_t end)
{
	uint32_t outer = writer->statement;
	enum detail detail;

	if (first == end)
		return;
	detail = writer->details[first];
	/* On several lines, one count for all of it would be a false hit of its untaken arms. */
	if (detail == DETAIL_NONE && writer->tokens[first].line != writer->tokens[end - 1].line)
		detail = DETAIL_SKELETON;
	writer->statement = first;
	if (is_only_declaration(writer, first, end))
		put(writer, "0", first, end);
	else if (detail == DETAIL_NONE || !any_steers(writer, first, end))
		hide(writer, "0", first, end);
	else if (detail == DETAIL_SKELETON)
		write_skeleton(writer, first, end);
	else
		write_operands(writer, first, end);
	writer->statement = outer;
}
