/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_COMPARISONS_H
#define PTCOV_SYNTAX_COMPARISONS_H

/* What the tokens of one condition show by themselves. */

#include "syntax/flow_builder.h"

enum constness {
	CONDITION_VARIES,
	CONDITION_CONSTANT, /* as far as its names show; its value is not known */
	CONDITION_FALSE,
	CONDITION_TRUE,
};

enum constness condition_constness(const struct token *tokens, struct token_range range);

/* The same for an arm of a ?: that is a condition. It may do something else before a comma. */
enum constness arm_constness(const struct token *tokens, struct token_range range);

struct comparison condition_comparison(const struct flow_builder *builder,
				       const struct macro_table *macros, struct token_range range);

/* The comparison that a case makes with the constant in @range. */
struct comparison case_comparison(const struct flow_builder *builder,
				  const struct macro_table *macros, struct token_range range);

/* Sets the next conditions, and the ways in, of each that is no case. */
void link_comparisons(struct flow_graph *graph);

#endif /* PTCOV_SYNTAX_COMPARISONS_H */
