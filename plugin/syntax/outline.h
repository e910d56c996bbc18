/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_OUTLINE_H
#define PTCOV_SYNTAX_OUTLINE_H

#include "syntax/tokens.h"

#define NO_FUNCTION UINT32_MAX

/* A function's definition. The members are indices of tokens. */
struct syntax_function {
	uint32_t head; /* its first token, with the return type, template parameters and so on */
	/* Its unqualified name; "operator", a macro such as TEST, or a lambda's first token. */
	uint32_t name;
	uint32_t initializers; /* the colon before a constructor's, else the same as the body */
	uint32_t body, last;   /* usually the two braces */
	uint32_t parent;       /* the index of the function that it is nested in, or NO_FUNCTION */
	bool is_lambda;
	bool is_defaulted; /* its "body" goes from the end of its declarator to "default" */
	bool has_namesake; /* syntax_file_new() sets this if another in the file has its name */
};

/*
 * Finds the functions among @tokens, whose brackets must have been matched. Returns a new array
 * of struct syntax_function, in the order of their bodies.
 *
 * This goes by brackets alone. A parser loses whole functions to the macros that surround
 * declarations, so it is given one body at a time.
 */
GArray *outline_find_functions(const GArray *tokens, enum language language);

#endif /* PTCOV_SYNTAX_OUTLINE_H */
