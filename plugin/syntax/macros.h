/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_MACROS_H
#define PTCOV_SYNTAX_MACROS_H

#include "syntax/macro_table.h"

/*
 * Returns a new array of the tokens in the body of the function @index, or NULL if their brackets
 * do not match.
 *
 * If @expand is set, a macro that steers control is expanded, provided that its definition is
 * certain. Any other use of a macro becomes one name, whose effects say what it may hide. A
 * function that is nested in this one becomes a literal.
 */
GArray *macros_expand_body(const struct syntax_file *file, uint32_t index, GHashTable *macros,
			   bool expand);

/* A new array of @count @tokens with every certain macro expanded, as far as @steps allow. */
GArray *macros_expand_all(const struct token *tokens, uint32_t count, GHashTable *macros,
			  int64_t steps);

/* What the tokens from @first up to @end may do to the code around them: enum hidden_effect. */
uint8_t tokens_effects(const struct token *first, const struct token *end);

#endif /* PTCOV_SYNTAX_MACROS_H */
