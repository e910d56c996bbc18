// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/input_writer.h"

/* "&&" also declares a reference, and takes the address of a label. */
static bool steers(const struct token *tokens, uint32_t index, uint32_t count)
{
	const struct token *token = &tokens[index];

	/* A fold has as many operands as its pack, which is not known. */
	if (token->kind == TOKEN_OR && index && index + 1 < count)
		return token[-1].kind != TOKEN_ELLIPSIS && token[1].kind != TOKEN_ELLIPSIS;
	if (token->kind != TOKEN_AND)
		return token_steers_control(token);
	if (!index || index + 2 >= count || token_is(token - 1, "auto") ||
	    (!token_ends_operand(token - 1) && token[-1].kind != '>' &&
	     token[-1].kind != TOKEN_OPERATOR))
		return false;
	return !strchr("),>", token[1].kind) && token[1].kind != TOKEN_ELLIPSIS &&
	       !(token[1].kind == TOKEN_NAME && token[2].kind == '=');
}

/* Writes the brackets after if, while, switch or for. Returns the index after them. */
static uint32_t write_clauses(struct writer *writer, uint32_t open, bool is_for)
{
	const struct token *tokens = writer->tokens;
	uint32_t close = tokens[open].partner;

	copy(writer, open);
	for (uint32_t first = open + 1, end;; first = end + 1) {
		uint32_t colon;

		end = find(tokens, ';', first, close);
		colon = is_for && end == close ? find(tokens, ':', first, end) : end;
		if (colon < end && colon > first) {
			put(writer, "int x", first, colon);
			copy(writer, colon);
			first = colon + 1;
		}
		write_expression(writer, first, end);
		copy(writer, end);
		if (end == close)
			return close + 1;
	}
}

static bool is_statement_keyword(const struct token *token)
{
	return token->kind >= TOKEN_IF && token->kind != TOKEN_THROW;
}

/* The index after the macro that begins a statement at @index and lacks a semicolon, or @index. */
static uint32_t end_of_bare_macro(const struct token *tokens, uint32_t index, uint32_t end)
{
	static const char *const keywords[] = { "new",	  "decltype",	"alignas",	 "_Alignas",
						"typeof", "__typeof__", "__attribute__", NULL };
	const struct token *name = &tokens[index];
	uint32_t next = index + 1;
	bool is_macro = token_is_capitals(name) ||
			(name->flags & TOKEN_STARTS_USE && name->flags & TOKEN_ENDS_USE);

	if (name->kind != TOKEN_NAME || next == end ||
	    (tokens[next].kind == TOKEN_GOTO && tokens[next + 1].kind == '(') || /* asm goto */
	    (token_is_any(name, keywords) && tokens[next].kind == '(' &&
	     token_skip(tokens, next) < end && tokens[token_skip(tokens, next)].kind == TOKEN_NAME))
		return index;
	if (!(name->flags & TOKEN_ENDS_USE) && tokens[next].kind == '(')
		next = token_skip(tokens, next);
	else if (!is_macro && !is_statement_keyword(&tokens[next]))
		return index;
	if (next == end || tokens[next].kind == '{' || tokens[next].kind == '}' ||
	    is_statement_keyword(&tokens[next]) ||
	    (tokens[next].kind == TOKEN_NAME && tokens[next].line > tokens[next - 1].line &&
	     !(tokens[next].flags & TOKEN_FROM_MACRO && !(tokens[next].flags & TOKEN_STARTS_USE))))
		return next;
	return index;
}

/*
 * Unless it is a label, a macro before a block or an indented statement is the head of a loop. One
 * that stands for a pragma, and whose definition is not known, is often not indented at all.
 */
static void write_bare_macro(struct writer *writer, uint32_t index, uint32_t next, uint32_t end)
{
	const struct token *name = &writer->tokens[index], *after = &writer->tokens[next];
	bool is_last = next == end || after->kind == '}';
	bool is_pragma = name->column == 1 && name->flags & TOKEN_UNEXPANDED &&
			 !(name->effects & ~HIDES_VARIABLE);

	if (name->effects & HIDES_CASE && !is_last)
		hide(writer, "x:", index, next);
	else if (!is_last && after->kind != TOKEN_ELSE &&
		 (after->kind == '{' ||
		  (after->line > name->line && after->column > name->column && !is_pragma)))
		hide(writer, "while (0)", index, next);
	else
		hide(writer, "0;", index, next);
}

/*
 * Most statements are one placeholder, which tree-sitter parses much faster as an empty statement.
 * If the fragments from @first on are such a one, this lets it run up to the token @last.
 */
static bool make_empty(struct writer *writer, uint32_t first, uint32_t last)
{
	struct parser_input *input = writer->input;
	struct fragment *fragment = &g_array_index(input->fragments, struct fragment, first);

	if (input->fragments->len != first + 1 || input->text->str[fragment->offset] != '0')
		return false;
	input->text->str[fragment->offset] = ';';
	fragment->tokens.last = last;
	fragment->statement = writer->statement;
	return true;
}

/* Whether the tokens up to @end declare a static variable whose value a condition picks, once. */
static bool initializes_once(const struct writer *writer, uint32_t index, uint32_t end)
{
	const struct token *token = &writer->tokens[index];

	return writer->language == LANGUAGE_CXX &&
	       (token_is(token, "static") || token_is(token, "thread_local")) &&
	       writer->steering[end] > writer->steering[index] && !token_is(token + 1, "constexpr");
}

static uint32_t write_simple_statement(struct writer *writer, uint32_t index, uint32_t end)
{
	const struct token *tokens = writer->tokens;
	bool is_jump = tokens[index].kind == TOKEN_RETURN || tokens[index].kind == TOKEN_THROW;
	uint32_t next = end_of_bare_macro(tokens, index, end);
	uint32_t first_fragment = writer->input->fragments->len;
	bool has_semicolon;

	if (next > index) {
		write_bare_macro(writer, index, next, end);
		return next;
	}
	for (next = index + 1;
	     next < end && tokens[next].kind != ';' && tokens[next].kind != '}' &&
	     (!is_statement_keyword(&tokens[next]) ||
	      (tokens[next].kind == TOKEN_GOTO && tokens[next + 1].kind != TOKEN_NAME));)
		next = token_skip(tokens, next);
	next = MAX(next, token_skip(tokens, index));
	/* Like a macro's block, the initialiser need not run as often as control passes it. */
	if (initializes_once(writer, index, next)) {
		put(writer, "while (0)", index, index + 1);
		index++;
	}
	if (is_jump)
		put(writer, "return", index, index + 1);
	write_expression(writer, index + is_jump, next);
	has_semicolon = next < end && tokens[next].kind == ';';
	if (make_empty(writer, first_fragment, next - !has_semicolon))
		return next + has_semicolon;
	if (!has_semicolon)
		put(writer, ";", next - 1, next);
	return next;
}

/* Writes a statement's keyword and what belongs to it. Returns the index after that, or @index. */
static uint32_t write_keyword(struct writer *writer, uint32_t index, uint32_t end)
{
	const struct token *token = &writer->tokens[index];
	uint32_t next = index + 1;

	switch (token->kind) {
	case TOKEN_IF:
	case TOKEN_FOR:
	case TOKEN_WHILE:
	case TOKEN_SWITCH:
		/* "constexpr", or a macro for it, may come before the brackets. */
		next += next < end && token[1].kind == TOKEN_NAME && token[2].kind == '(';
		put(writer, NULL, index, next);
		if (next < end && writer->tokens[next].kind == '(')
			return write_clauses(writer, next, token->kind == TOKEN_FOR);
		if (next < end)
			hide(writer, "(0)", next, next + 1);
		return next + 1;
	case TOKEN_CATCH:
		next = next < end ? token_skip(writer->tokens, next) : end;
		put(writer, "catch (...)", index, next);
		return next;
	case TOKEN_CASE:
		next = MIN(find(writer->tokens, ':', index, end) + 1, end);
		put(writer, "case 0:", index, next);
		return next;
	case TOKEN_GOTO:
		next = find(writer->tokens, ';', index, end);
		put(writer, "goto x", index, next);
		return next;
	default:
		if (!is_statement_keyword(token) || token->kind == TOKEN_RETURN)
			return index;
		copy(writer, index);
		return next;
	}
}

void write_statements(struct writer *writer, uint32_t index, uint32_t end)
{
	const struct token *tokens = writer->tokens;

	for (uint32_t next; index < end; index = next) {
		const struct token *token = &tokens[index];
		bool is_label = index + 1 < end && token[1].kind == ':' &&
				(token->kind == TOKEN_NAME || token->kind == TOKEN_DEFAULT);

		next = index + 1 + is_label;
		if (is_label && token->kind == TOKEN_NAME)
			hide(writer, token[2].kind == '}' ? "x:;" : "x:", index, next);
		else if (is_label)
			put(writer, "default:", index, next);
		else if (token->kind == '{' || token->kind == '}' || token->kind == ';')
			copy(writer, index);
		else if (token->kind == '[' && token[1].kind == '[') /* an attribute */
			next = token_skip(tokens, index);
		else if ((next = write_keyword(writer, index, end)) == index)
			next = write_simple_statement(writer, index, end);
	}
}

/* Rust parses as it is. Only its macros and the functions inside this one are replaced. */
static void write_rust(struct writer *writer, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const struct token *token = &writer->tokens[i];
		const char *text = NULL;

		if (token->flags & TOKEN_FROM_MACRO)
			text = "x!{}";
		else if (token->kind == TOKEN_STRING)
			text = *token->text == 'f' ? "fn x() {}" : "x";
		/* The prefix of a literal such as b"text" goes with it. */
		if (token->kind == TOKEN_NAME && i + 1 < count &&
		    token->text + token->size == token[1].text && strchr("'\"", *token[1].text))
			continue;
		/* Operators such as ">>" and "..=" are several tokens. */
		if (i && token[-1].text + token[-1].size == token->text &&
		    token[-1].kind != TOKEN_NAME)
			g_string_truncate(writer->input->text, writer->input->text->len - 1);
		put(writer, text, i, i + 1)->effects = own_effects(token);
	}
}

static void find_owners(struct parser_input *input)
{
	const struct fragment *fragments = (const void *)input->fragments->data;

	input->owners = g_new(uint32_t, input->text->len + 1);
	for (uint32_t offset = 0, owner = 0; offset <= input->text->len; offset++) {
		while (owner + 1 < input->fragments->len && fragments[owner + 1].offset <= offset)
			owner++;
		input->owners[offset] = owner;
	}
}

void parser_input_init(struct parser_input *input, const GArray *tokens, enum language language,
		       const uint8_t *details)
{
	g_autofree uint32_t *steering = g_new0(uint32_t, tokens->len + 1);
	struct writer writer = {
		input, (const void *)tokens->data, language, details, steering, NO_TOKEN, 0
	};

	input->text = g_string_new(language == LANGUAGE_RUST ? "fn f() {" : "void f() {");
	input->fragments = g_array_sized_new(FALSE, FALSE, sizeof(struct fragment), tokens->len);
	for (uint32_t i = 0; i < tokens->len; i++)
		steering[i + 1] = steering[i] + steers(writer.tokens, i, tokens->len);
	if (language == LANGUAGE_RUST)
		write_rust(&writer, tokens->len);
	else
		write_statements(&writer, 0, tokens->len);
	/* Without a statement of its own, the wrapper could be a declaration with a list. */
	g_string_append(input->text, "; return; }");
	find_owners(input);
}

void parser_input_clear(struct parser_input *input)
{
	g_string_free(input->text, TRUE);
	g_array_unref(input->fragments);
	g_free(input->owners);
}
