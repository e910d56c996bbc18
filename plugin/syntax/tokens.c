// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/tokens.h"

/* No template's arguments are longer, and the limit keeps a row of "<" from taking square time. */
#define MAX_ANGLE_TOKENS 256
#define MAX_RAW_DELIMITER 16
#define MAX_KEYWORD (sizeof("co_return") - 1)

#define IN_C (1 << LANGUAGE_C)
#define IN_CXX (1 << LANGUAGE_CXX)
#define IN_RUST (1 << LANGUAGE_RUST)
#define IN_ALL (IN_C | IN_CXX | IN_RUST)
#define SPELLING(text, kind, languages)                                                            \
	{                                                                                          \
		text, sizeof(text) - 1, kind, languages                                            \
	}

struct spelling {
	const char *text;
	uint8_t size, kind, languages;
};

static const struct spelling keywords[] = {
	SPELLING("if", TOKEN_IF, IN_ALL),
	SPELLING("else", TOKEN_ELSE, IN_ALL),
	SPELLING("for", TOKEN_FOR, IN_ALL),
	SPELLING("while", TOKEN_WHILE, IN_ALL),
	SPELLING("break", TOKEN_BREAK, IN_ALL),
	SPELLING("continue", TOKEN_CONTINUE, IN_ALL),
	SPELLING("return", TOKEN_RETURN, IN_ALL),
	SPELLING("do", TOKEN_DO, IN_C | IN_CXX),
	SPELLING("switch", TOKEN_SWITCH, IN_C | IN_CXX),
	SPELLING("case", TOKEN_CASE, IN_C | IN_CXX),
	SPELLING("default", TOKEN_DEFAULT, IN_C | IN_CXX),
	SPELLING("goto", TOKEN_GOTO, IN_C | IN_CXX),
	SPELLING("try", TOKEN_TRY, IN_CXX),
	SPELLING("catch", TOKEN_CATCH, IN_CXX),
	SPELLING("throw", TOKEN_THROW, IN_CXX),
	SPELLING("co_return", TOKEN_RETURN, IN_CXX),
	SPELLING("co_await", TOKEN_AWAIT, IN_CXX),
	SPELLING("co_yield", TOKEN_AWAIT, IN_CXX),
	SPELLING("and", TOKEN_AND, IN_CXX),
	SPELLING("or", TOKEN_OR, IN_CXX),
	SPELLING("not", '!', IN_CXX),
	SPELLING("loop", TOKEN_DO, IN_RUST),
	SPELLING("match", TOKEN_SWITCH, IN_RUST),
	SPELLING("await", TOKEN_AWAIT, IN_RUST),
	{ NULL, 0, 0, 0 },
};

/* The longer of two that begin alike comes first. ">>" stays two tokens, for templates. */
static const struct spelling operators[] = {
	SPELLING("...", TOKEN_ELLIPSIS, IN_ALL),
	SPELLING("<=>", TOKEN_OPERATOR, IN_CXX),
	SPELLING("<<=", TOKEN_OPERATOR, IN_ALL),
	SPELLING(">>=", TOKEN_OPERATOR, IN_ALL),
	SPELLING("&&", TOKEN_AND, IN_ALL),
	SPELLING("||", TOKEN_OR, IN_ALL),
	SPELLING("==", TOKEN_EQUAL, IN_ALL),
	SPELLING("!=", TOKEN_UNEQUAL, IN_ALL),
	SPELLING("<=", TOKEN_LESS_EQUAL, IN_ALL),
	SPELLING(">=", TOKEN_GREATER_EQUAL, IN_ALL),
	SPELLING("::", TOKEN_SCOPE, IN_ALL),
	SPELLING("->", TOKEN_ARROW, IN_ALL),
	SPELLING("##", TOKEN_PASTE, IN_C | IN_CXX),
	SPELLING("<<", TOKEN_OPERATOR, IN_ALL),
	SPELLING("++", TOKEN_OPERATOR, IN_ALL),
	SPELLING("--", TOKEN_OPERATOR, IN_ALL),
	SPELLING("=>", TOKEN_OPERATOR, IN_RUST),
	SPELLING("..", TOKEN_OPERATOR, IN_RUST),
	{ NULL, 0, 0, 0 },
};

struct lexer {
	const char *at, *end;
	const char *line_start;
	uint32_t line;
	enum language language;
	bool in_directive, at_line_start;
};

static char peek(const struct lexer *lexer, size_t ahead)
{
	return ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : '\0';
}

static bool is_newline(char c)
{
	return c == '\n' || c == '\r';
}

static bool is_name_part(char c)
{
	return g_ascii_isalnum(c) || c == '_' || c == '$' || c & 0x80;
}

/* Moves on by one character. LF, CRLF and CR each end a line, as they do for compilers. */
static void advance(struct lexer *lexer)
{
	char c;

	if (lexer->at == lexer->end)
		return;
	c = *lexer->at++;
	if (!is_newline(c))
		return;
	if (c == '\r' && peek(lexer, 0) == '\n')
		lexer->at++;
	lexer->line++;
	lexer->line_start = lexer->at;
}

/* Skips what can neither end a comment nor a line. */
static void skip_prose(struct lexer *lexer)
{
	static const bool stops[UINT8_MAX + 1] = {
		['\n'] = true, ['\r'] = true, ['*'] = true, ['/'] = true, ['\\'] = true
	};
	const char *at = lexer->at;

	while (at < lexer->end && !stops[(uint8_t)*at])
		at++;
	lexer->at = at;
}

static void skip_line_comment(struct lexer *lexer)
{
	while (lexer->at < lexer->end && !is_newline(*lexer->at)) {
		if (*lexer->at == '\\' && lexer->language != LANGUAGE_RUST)
			lexer->at++;
		advance(lexer);
		skip_prose(lexer);
	}
}

static void skip_block_comment(struct lexer *lexer)
{
	size_t depth = 0;

	do {
		bool opens = *lexer->at == '/' && peek(lexer, 1) == '*' &&
			     (!depth || lexer->language == LANGUAGE_RUST);

		if (opens || (*lexer->at == '*' && peek(lexer, 1) == '/')) {
			depth += opens ? 1 : -1;
			lexer->at += 2;
		} else {
			advance(lexer);
			skip_prose(lexer);
		}
	} while (depth && lexer->at < lexer->end);
}

static void skip_blanks(struct lexer *lexer)
{
	while (lexer->at < lexer->end) {
		char c = *lexer->at;

		if (is_newline(c)) {
			lexer->in_directive = false;
			lexer->at_line_start = true;
			advance(lexer);
		} else if ((unsigned char)c <= ' ') {
			lexer->at++;
		} else if (c == '\\' && is_newline(peek(lexer, 1))) {
			lexer->at++;
			advance(lexer);
		} else if (c == '/' && peek(lexer, 1) == '/') {
			skip_line_comment(lexer);
		} else if (c == '/' && peek(lexer, 1) == '*') {
			skip_block_comment(lexer);
		} else {
			return;
		}
	}
}

/* In C a quote that is left open, as in the prose of an #error, ends with its line. */
static void skip_quoted(struct lexer *lexer)
{
	char quote = *lexer->at++;

	while (lexer->at < lexer->end && *lexer->at != quote) {
		if (is_newline(*lexer->at) && lexer->language != LANGUAGE_RUST)
			return;
		if (*lexer->at == '\\')
			lexer->at++;
		advance(lexer);
	}
	advance(lexer);
}

static void skip_past(struct lexer *lexer, const char *closer)
{
	const char *found = memmem(lexer->at, lexer->end - lexer->at, closer, strlen(closer));
	const char *end = found ? found + strlen(closer) : lexer->end;

	while (lexer->at < end)
		advance(lexer);
}

/* Skips R"x(...)x" or r#"..."#, if @prefix, the name just read, begins one. */
static bool skip_raw_string(struct lexer *lexer, const struct token *prefix)
{
	static const char *const rust[] = { "r", "br", "cr", NULL };
	static const char *const cxx[] = { "R", "LR", "uR", "UR", "u8R", NULL };
	bool is_rust = lexer->language == LANGUAGE_RUST;
	char closer[MAX_RAW_DELIMITER + 3];
	int size = 0;

	if ((peek(lexer, 0) != '"' && (!is_rust || peek(lexer, 0) != '#')) ||
	    !token_is_any(prefix, is_rust ? rust : cxx))
		return false;
	while (size <= MAX_RAW_DELIMITER &&
	       (is_rust ? peek(lexer, size) == '#' : peek(lexer, size) != '('))
		size++;
	if (size > MAX_RAW_DELIMITER || peek(lexer, size) != (is_rust ? '"' : '('))
		return false;
	if (is_rust)
		g_snprintf(closer, sizeof(closer), "\"%.*s", size, lexer->at);
	else
		g_snprintf(closer, sizeof(closer), ")%.*s\"", size - 1, lexer->at + 1);
	lexer->at += size + 1;
	skip_past(lexer, closer);
	return true;
}

static uint8_t read_name(struct lexer *lexer, struct token *token)
{
	static const char *const character_prefixes[] = { "L", "u", "U", "u8", "b", NULL };
	const char *at = lexer->at;

	while (at < lexer->end && is_name_part(*at))
		at++;
	lexer->at = at;
	token->size = at - token->text;
	if (skip_raw_string(lexer, token))
		return TOKEN_STRING;
	if (peek(lexer, 0) == '\'' && token_is_any(token, character_prefixes)) {
		skip_quoted(lexer);
		return TOKEN_NUMBER;
	}
	if (token->size > MAX_KEYWORD || !g_ascii_islower(*token->text))
		return TOKEN_NAME;
	for (const struct spelling *keyword = keywords; keyword->text; keyword++)
		if (keyword->size == token->size && *keyword->text == *token->text &&
		    keyword->languages & 1 << lexer->language && token_is(token, keyword->text))
			return keyword->kind;
	return TOKEN_NAME;
}

static void skip_number(struct lexer *lexer)
{
	for (lexer->at++;; lexer->at++) {
		char c = peek(lexer, 0), next = peek(lexer, 1);

		if (!is_name_part(c) &&
		    !(c == '.' && (lexer->language != LANGUAGE_RUST || g_ascii_isdigit(next))) &&
		    !(c == '\'' && g_ascii_isxdigit(next)))
			return;
	}
}

static uint8_t read_operator(struct lexer *lexer)
{
	char c = *lexer->at, next = peek(lexer, 1);
	bool may_continue = g_ascii_ispunct(next) && c != '(' && c != ')';

	for (const struct spelling *known = operators; may_continue && known->text; known++) {
		if (known->text[0] == c && known->text[1] == next &&
		    (known->size == 2 || known->text[2] == peek(lexer, 2)) &&
		    known->languages & 1 << lexer->language) {
			lexer->at += known->size;
			return known->kind;
		}
	}
	if (next == '=' && strchr("+-*/%&|^", c)) {
		lexer->at += 2;
		return TOKEN_OPERATOR;
	}
	lexer->at++;
	return c;
}

/* Rust writes 'a' for a character and 'a for a label or a lifetime. */
static bool skip_label(struct lexer *lexer)
{
	size_t size = 1;

	while (is_name_part(peek(lexer, size)))
		size++;
	if (lexer->language != LANGUAGE_RUST || size == 1 || peek(lexer, size) == '\'')
		return false;
	lexer->at += size;
	return true;
}

static uint8_t read_token(struct lexer *lexer, struct token *token)
{
	char c = *lexer->at;

	if (g_ascii_isdigit(c)) {
		skip_number(lexer);
		return TOKEN_NUMBER;
	}
	if (is_name_part(c))
		return read_name(lexer, token);
	if (c == '\'' && skip_label(lexer))
		return TOKEN_LABEL;
	if (c == '\'' || c == '"') {
		skip_quoted(lexer);
		return c == '"' ? TOKEN_STRING : TOKEN_NUMBER;
	}
	return read_operator(lexer);
}

static void add_token(struct lexed_text *lexed, struct lexer *lexer)
{
	struct token token = { .text = lexer->at,
			       .line = lexer->line,
			       .column = lexer->at - lexer->line_start + 1,
			       .partner = NO_TOKEN };

	token.kind = read_token(lexer, &token);
	token.size = lexer->at - token.text;
	if (token.kind == '#' && lexer->at_line_start && lexer->language != LANGUAGE_RUST) {
		struct directive directive = { token.line, lexed->tokens->len, lexed->words->len,
					       0 };

		g_array_append_val(lexed->directives, directive);
		lexer->in_directive = true;
	} else if (lexer->in_directive) {
		g_array_append_val(lexed->words, token);
		g_array_index(lexed->directives, struct directive, lexed->directives->len - 1)
			.word_count++;
	} else {
		g_array_append_val(lexed->tokens, token);
	}
	lexer->at_line_start = false;
}

void lexed_text_init(struct lexed_text *lexed, const char *text, size_t size,
		     enum language language)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct lexer lexer = { .line = 1, .language = language, .at_line_start = true };

	lexed->tokens = tokens_new();
	lexed->directives = g_array_new(FALSE, FALSE, sizeof(struct directive));
	lexed->words = tokens_new();
	if (!size)
		return;
	lexer.at = text;
	lexer.end = text + size;
	if (size >= strlen(byte_order_mark) &&
	    !memcmp(text, byte_order_mark, strlen(byte_order_mark)))
		lexer.at += strlen(byte_order_mark);
	lexer.line_start = lexer.at;
	for (skip_blanks(&lexer); lexer.at < lexer.end; skip_blanks(&lexer))
		add_token(lexed, &lexer);
}

void lexed_text_clear(struct lexed_text *lexed)
{
	g_clear_pointer(&lexed->tokens, g_array_unref);
	g_clear_pointer(&lexed->directives, g_array_unref);
	g_clear_pointer(&lexed->words, g_array_unref);
}

bool token_is_any(const struct token *token, const char *const *words)
{
	while (*words && (**words != *token->text || !token_is(token, *words)))
		words++;
	return *words;
}

bool token_is_capitals(const struct token *token)
{
	bool has_capital = false;

	for (uint32_t i = 0; i < token->size; i++) {
		if (g_ascii_islower(token->text[i]))
			return false;
		has_capital |= g_ascii_isupper(token->text[i]);
	}
	return token->kind == TOKEN_NAME && has_capital && token->size > 1;
}

unsigned int token_hash(const void *pointer)
{
	const struct token *token = pointer;
	unsigned int hash = 0;

	for (uint32_t i = 0; i < token->size; i++)
		hash = hash * 33 + token->text[i];
	return hash;
}

gboolean token_key_equal(const void *a, const void *b)
{
	return tokens_equal(a, b);
}

/* A brace closes whatever is open inside it, so that one stray bracket spoils only its block. */
bool tokens_match_brackets(GArray *array)
{
	struct token *tokens = (struct token *)array->data;
	uint32_t open = NO_TOKEN; /* an open bracket's partner is the one around it, for now */
	bool balanced = true;

	for (uint32_t i = 0; i <= array->len; i++) {
		char closer = i < array->len ? tokens[i].kind : '\0';

		while (open != NO_TOKEN &&
		       (!closer || (closer == '}' && tokens[open].kind != '{'))) {
			uint32_t outer = tokens[open].partner;

			tokens[open].partner = NO_TOKEN;
			open = outer;
			balanced = false;
		}
		if (!closer)
			break;
		tokens[i].partner = NO_TOKEN;
		if (token_opens(&tokens[i])) {
			tokens[i].partner = open;
			open = i;
		} else if (token_closes(&tokens[i]) && open != NO_TOKEN &&
			   tokens[open].kind == (closer == ')'	 ? '('
						 : closer == ']' ? '['
								 : '{')) {
			tokens[i].partner = open;
			open = tokens[open].partner;
			tokens[tokens[i].partner].partner = i;
		} else if (token_closes(&tokens[i])) {
			balanced = false;
		}
	}
	return balanced;
}

uint32_t token_skip_angles(const struct token *tokens, uint32_t index, uint32_t end)
{
	int depth = 0;

	for (int steps = 0; index < end && steps < MAX_ANGLE_TOKENS; steps++) {
		if (tokens[index].kind == ';' || token_closes(&tokens[index]))
			break;
		depth += (tokens[index].kind == '<') - (tokens[index].kind == '>');
		index = token_skip(tokens, index);
		if (!depth)
			return index;
	}
	return NO_TOKEN;
}
