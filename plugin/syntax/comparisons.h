/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_COMPARISONS_H
#define PTCOV_SYNTAX_COMPARISONS_H

/* What the tokens of one condition show by themselves. */

#include "syntax/flow_graph.h"
#include "syntax/parser_input.h"

enum constness {
	CONDITION_VARIES,
	CONDITION_CONSTANT, /* as far as its names show; its value is not known */
	CONDITION_FALSE,
	CONDITION_TRUE,
};

enum constness condition_constness(const struct token *tokens, struct token_range range);
enum comparison condition_comparison(const struct token *tokens, struct token_range range);

#endif /* PTCOV_SYNTAX_COMPARISONS_H */
