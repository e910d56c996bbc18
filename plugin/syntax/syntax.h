/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_SYNTAX_H
#define PTCOV_SYNTAX_SYNTAX_H

/*
 * This folder reads C, C++ and Rust, and knows nothing of binaries. In goes the text of one file.
 * Out come its tokens and its functions (struct syntax_file) and, for each function that is asked
 * for, a flow graph with the regions, conditions and lines that clang's coverage would have
 * (flow_graph.h).
 *
 * The text is not preprocessed, because the compiler's options are not known. Instead it is
 * cleaned: conditionals.c picks the arms of each #if, outline.c isolates the functions, macros.c
 * expands the macros that steer control, and parser_input.c reduces a body to what tree-sitter
 * parses without knowing any type.
 */

#include "syntax/outline.h"

/* A larger source file is not parsed. */
#define SYNTAX_MAX_TEXT_SIZE ((size_t)64 << 20)

struct syntax_file {
	enum language language;
	GBytes *text;
	struct lexed_text lexed; /* its tokens are those of the arms that are kept */
	bool *active;		 /* for each directive, whether it lies in such an arm */
	GArray *functions;	 /* struct syntax_function */
	uint32_t *line_starts;	 /* for each line, how many tokens begin before it */
	uint32_t line_count;	 /* up to the last with a token; line_starts has one more */
};

/* The language of the file at @path. A header has that of its @includer, if that is C or C++. */
enum language language_of_path(const char *path, enum language includer);

/*
 * Takes a reference to @text. @code_lines is as for conditionals_resolve(), and may be NULL.
 * Returns NULL if @language is LANGUAGE_OTHER or the text is too large.
 */
struct syntax_file *syntax_file_new(GBytes *text, enum language language, const GArray *code_lines);
void syntax_file_free(struct syntax_file *file);
DEFINE_AUTO(syntax_file, syntax_file_free)

static inline const struct token *syntax_token(const struct syntax_file *file, uint32_t index)
{
	return token_at(file->lexed.tokens, index);
}

static inline const struct syntax_function *syntax_function(const struct syntax_file *file,
							    uint32_t index)
{
	return &g_array_index(file->functions, struct syntax_function, index);
}

/* How many tokens begin at or before a position. */
uint32_t syntax_count_tokens_to(const struct syntax_file *file, uint32_t line, uint32_t column);

/* The innermost function that holds the token @index, in its head or its body, or NO_FUNCTION. */
uint32_t syntax_function_around(const struct syntax_file *file, uint32_t index);

#endif /* PTCOV_SYNTAX_SYNTAX_H */
