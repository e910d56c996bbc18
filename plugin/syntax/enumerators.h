/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_ENUMERATORS_H
#define PTCOV_SYNTAX_ENUMERATORS_H

#include "syntax/tokens.h"

/* One name in an enum. Its value is @steps more than that of the last initialiser so far. */
struct enumerator {
	struct token name, type; /* the size of an unnamed enum's type is 0 */
	GArray *initializer;	 /* struct token; NULL before the first, and empty if not known */
	uint32_t steps;
	bool is_variable; /* it is no enumerator, but may hide one that has its name */
};

/*
 * A new array of each struct enumerator in @lexed. It borrows only the text. Of a header, only the
 * variables with an initialiser are listed, since its parameters hide nothing from its includer.
 */
GArray *enumerators_find(const struct lexed_text *lexed, bool is_header);

#endif /* PTCOV_SYNTAX_ENUMERATORS_H */
