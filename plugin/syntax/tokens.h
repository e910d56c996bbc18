/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_TOKENS_H
#define PTCOV_SYNTAX_TOKENS_H

#include "base/array.h"
#include "base/util.h"

#include <stdbool.h>
#include <string.h>

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
};

/* A punctuator of one character is its own kind. */
enum token_kind {
	TOKEN_NAME = 128, /* an identifier, or a keyword that does not steer control */
	TOKEN_NUMBER,	  /* or a character */
	TOKEN_STRING,
	TOKEN_LABEL, /* Rust's 'name, which may also be a lifetime */
	TOKEN_AWAIT, /* co_await, co_yield, or Rust's await */
	TOKEN_EQUAL,
	TOKEN_UNEQUAL,
	TOKEN_LESS_EQUAL,
	TOKEN_GREATER_EQUAL,
	TOKEN_SCOPE, /* :: */
	TOKEN_ARROW, /* -> */
	TOKEN_PASTE, /* ## */
	TOKEN_ELLIPSIS,
	TOKEN_OPERATOR, /* any other of several characters */
	TOKEN_AND,
	TOKEN_OR,
	/* The rest are the keywords that steer control. */
	TOKEN_IF,
	TOKEN_ELSE,
	TOKEN_FOR,
	TOKEN_WHILE,
	TOKEN_DO,
	TOKEN_SWITCH,
	TOKEN_CASE,
	TOKEN_DEFAULT,
	TOKEN_TRY,
	TOKEN_CATCH,
	TOKEN_GOTO,
	TOKEN_BREAK,
	TOKEN_CONTINUE,
	TOKEN_RETURN, /* or co_return */
	TOKEN_THROW,
};

enum token_flag {
	/* It lies in an arm of an #if that may or may not have been compiled. */
	TOKEN_MAYBE_INACTIVE = 1 << 0,
	/* It comes after a directive that hides what a function does, such as #include. */
	TOKEN_AFTER_OPAQUE = 1 << 1,
	/* It came out of a macro; the next two mark the ends of the whole expansion. */
	TOKEN_FROM_MACRO = 1 << 2,
	TOKEN_STARTS_USE = 1 << 3,
	TOKEN_ENDS_USE = 1 << 4,
	TOKEN_IN_ASSERTION = 1 << 5,
	/* It is the bracket of likely() or its kin, whose name has been dropped. */
	TOKEN_OPENS_HINT = 1 << 6,
	/* It is the name of a macro that was not expanded, and stands for its arguments too. */
	TOKEN_UNEXPANDED = 1 << 7,
};

/* What may hide behind a name, such as that of a macro that was not expanded. */
enum hidden_effect {
	HIDES_RETURN = 1 << 0, /* or a throw */
	HIDES_BREAK = 1 << 1,
	HIDES_CONTINUE = 1 << 2,
	HIDES_GOTO = 1 << 3,
	HIDES_CASE = 1 << 4,
	HIDES_LOOP = 1 << 5,
	HIDES_CONDITION = 1 << 6, /* or any other choice */
	HIDES_VARIABLE = 1 << 7,  /* so its value need not be a constant */
};

#define NO_TOKEN UINT32_MAX

struct token {
	const char *text; /* points into the source, and does not end with NUL */
	uint32_t size;
	uint32_t line, column; /* from 1; a column counts bytes */
	uint32_t partner;      /* the index of the matching bracket, or NO_TOKEN */
	/* Which tokens of the file it stands for: itself, or the whole use of a macro. */
	uint32_t first_origin, last_origin;
	uint8_t kind;		  /* enum token_kind */
	uint8_t flags;		  /* enum token_flag */
	uint8_t effects;	  /* enum hidden_effect */
	uint16_t argument_offset; /* how far it lies inside the argument of an expanded macro */
};

/* One line for the preprocessor. Its first word is the directive's name. */
struct directive {
	uint32_t line;
	uint32_t next_token; /* the first token of code after it */
	uint32_t first_word, word_count;
};

/* A source text, cut into tokens. Comments are dropped. */
struct lexed_text {
	GArray *tokens;	    /* struct token: the code, in every arm of each #if */
	GArray *directives; /* struct directive */
	GArray *words;	    /* struct token: those of the directives */
};

/* @text must outlive the result. Any bytes can be lexed. */
void lexed_text_init(struct lexed_text *lexed, const char *text, size_t size,
		     enum language language);
void lexed_text_clear(struct lexed_text *lexed);

static inline GArray *tokens_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct token));
}

static inline struct token *token_at(const GArray *tokens, size_t index)
{
	return &g_array_index(tokens, struct token, index);
}

static inline bool token_is(const struct token *token, const char *text)
{
	return token->size == strlen(text) && !memcmp(token->text, text, token->size);
}

static inline bool tokens_equal(const struct token *a, const struct token *b)
{
	return a->size == b->size && !memcmp(a->text, b->text, a->size);
}

/* Whether @token is one of @words, which ends with NULL. */
bool token_is_any(const struct token *token, const char *const *words);

static inline bool token_opens(const struct token *token)
{
	return token->kind == '(' || token->kind == '[' || token->kind == '{';
}

static inline bool token_closes(const struct token *token)
{
	return token->kind == ')' || token->kind == ']' || token->kind == '}';
}

/* Whether an operand can end with @token, so that an operator may follow. */
static inline bool token_ends_operand(const struct token *token)
{
	return token_closes(token) || (token->kind >= TOKEN_NAME && token->kind <= TOKEN_STRING);
}

static inline bool token_steers_control(const struct token *token)
{
	return token->kind >= TOKEN_AND || token->kind == '?';
}

/* Whether @token came out of a macro, and is not at the given @end of its use. */
static inline bool token_is_inside_macro(const struct token *token, enum token_flag end)
{
	return token->flags & TOKEN_FROM_MACRO && !(token->flags & end);
}

/* Whether @token is a name in capitals, as those of macros and constants are by custom. */
bool token_is_capitals(const struct token *token);

/* For hash tables whose keys are tokens. */
unsigned int token_hash(const void *pointer);
gboolean token_key_equal(const void *a, const void *b);

/* Sets each token's partner. Returns whether every bracket has one. */
bool tokens_match_brackets(GArray *tokens);

/* The index after the token at @index, or after its partner if it opens a bracket. */
static inline uint32_t token_skip(const struct token *tokens, uint32_t index)
{
	bool is_group = tokens[index].partner != NO_TOKEN && tokens[index].partner > index;

	return (is_group ? tokens[index].partner : index) + 1;
}

/* The index after the template arguments that open at @index, or NO_TOKEN if they never close. */
uint32_t token_skip_angles(const struct token *tokens, uint32_t index, uint32_t end);

#endif /* PTCOV_SYNTAX_TOKENS_H */
