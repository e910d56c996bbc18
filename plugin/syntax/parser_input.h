/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_PARSER_INPUT_H
#define PTCOV_SYNTAX_PARSER_INPUT_H

#include "syntax/tokens.h"

/* Tokens from @first to @last, both included. */
struct token_range {
	uint32_t first, last;
};

/* A stretch of the parser's text, and the tokens that it stands for. */
struct fragment {
	uint32_t offset;
	struct token_range tokens;
	uint32_t statement; /* the first token of the simple statement or the condition around it */
	uint8_t effects;    /* enum hidden_effect: what the parser is not shown */
};

/*
 * A function's body as tree-sitter gets it. Whatever does not steer control is replaced by a
 * placeholder. That removes most of what a grammar cannot parse without a preprocessor, such as
 * types among a macro's arguments, and it makes parsing several times faster.
 */
struct parser_input {
	GString *text;
	GArray *fragments; /* struct fragment */
	uint32_t *owners;  /* for each byte of the text and its end, the index of a fragment */
};

/* How much of a statement the parser is shown. One that does not parse is tried with the next. */
enum detail {
	DETAIL_OPERATORS,
	DETAIL_SKELETON, /* only &&, || and ?:, and the brackets around them */
	DETAIL_NONE,
};

/* @details has the enum detail of each statement, at its first token. */
void parser_input_init(struct parser_input *input, const GArray *tokens, enum language language,
		       const uint8_t *details);
void parser_input_clear(struct parser_input *input);

/* The fragment that holds the byte at @offset, or the nearest one. */
static inline const struct fragment *parser_input_fragment(const struct parser_input *input,
							   uint32_t offset)
{
	return &g_array_index(input->fragments, struct fragment,
			      input->owners[MIN(offset, input->text->len)]);
}

#endif /* PTCOV_SYNTAX_PARSER_INPUT_H */
