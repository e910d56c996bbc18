/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_INPUT_WRITER_H
#define PTCOV_SYNTAX_INPUT_WRITER_H

/* What parser_input.c, which writes statements, shares with input_expressions.c. */

#include "syntax/macros.h"
#include "syntax/parser_input.h"

struct writer {
	struct parser_input *input;
	const struct token *tokens;
	enum language language;
	const uint8_t *details; /* enum detail, by the first token of a statement */
	uint32_t *steering;	/* how many tokens before each steer control */
	uint32_t statement;
	unsigned int depth;
};

/* Writes @text, or else the token itself, for the tokens from @first up to @end. */
static inline struct fragment *put(struct writer *writer, const char *text, uint32_t first,
				   uint32_t end)
{
	struct parser_input *input = writer->input;
	struct fragment fragment = { input->text->len, { first, end - 1 }, writer->statement, 0 };

	if (text)
		g_string_append(input->text, text);
	else
		g_string_append_len(input->text, writer->tokens[first].text,
				    writer->tokens[first].size);
	g_string_append_c(input->text, ' ');
	g_array_append_val(input->fragments, fragment);
	return &g_array_index(input->fragments, struct fragment, input->fragments->len - 1);
}

static inline void copy(struct writer *writer, uint32_t index)
{
	put(writer, NULL, index, index + 1);
}

static inline void hide(struct writer *writer, const char *text, uint32_t first, uint32_t end)
{
	put(writer, text, first, end)->effects =
		tokens_effects(&writer->tokens[first], &writer->tokens[end]);
}

/* Of a token that the parser is shown. A coroutine that awaits may never be resumed. */
static inline uint8_t own_effects(const struct token *token)
{
	return token->kind == TOKEN_AWAIT ? HIDES_RETURN : token->effects;
}

/* The next @kind outside brackets, or @end. A colon that belongs to a "?" is passed over. */
static inline uint32_t find(const struct token *tokens, uint8_t kind, uint32_t index, uint32_t end)
{
	for (int open = 0; index < end && (tokens[index].kind != kind || (kind == ':' && open--));
	     index = token_skip(tokens, index))
		open += tokens[index].kind == '?';
	return index;
}

void write_statements(struct writer *writer, uint32_t index, uint32_t end);

/* Writes an expression or a declaration, without its semicolon. */
void write_expression(struct writer *writer, uint32_t first, uint32_t end);

#endif /* PTCOV_SYNTAX_INPUT_WRITER_H */
