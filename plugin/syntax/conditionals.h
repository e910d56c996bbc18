/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_CONDITIONALS_H
#define PTCOV_SYNTAX_CONDITIONALS_H

#include "syntax/tokens.h"

/*
 * Decides which arms of each #if were compiled. The compiler's options are not known, but the
 * lines that gave code are: @code_lines holds them as ascending uint32_t. If it is NULL, every
 * arm that may have been compiled is kept, as far as the braces allow.
 *
 * Takes the other arms' tokens out of lexed->tokens, and sets in @active, which has an element
 * for each directive, whether that lies in an arm that is kept.
 */
void conditionals_resolve(struct lexed_text *lexed, const GArray *code_lines, bool *active);

#endif /* PTCOV_SYNTAX_CONDITIONALS_H */
