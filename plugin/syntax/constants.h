/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_CONSTANTS_H
#define PTCOV_SYNTAX_CONSTANTS_H

#include "syntax/macro_table.h"

/*
 * Works out @count tokens as an integer constant of literals, macros and enumerators. Returns false
 * if they are none, or if a part is not certain. Casts are taken to change nothing.
 */
bool constant_value(const struct macro_table *table, const struct token *tokens, uint32_t count,
		    int64_t *value);

#endif /* PTCOV_SYNTAX_CONSTANTS_H */
