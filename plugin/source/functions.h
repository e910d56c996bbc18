/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FUNCTIONS_H
#define PTCOV_SOURCE_FUNCTIONS_H

/*
 * Finds the text of each function that DWARF names, and has it parsed, for one binary after
 * another. A file that is used just as it was the last time is not read again, which is the rule
 * when many tests link one library.
 */

#include "source/linked_file.h"

struct linked_functions;

/* Borrows @texts. The work is done on up to @jobs threads. */
struct linked_functions *linked_functions_new(struct source_texts *texts, unsigned int jobs);
void linked_functions_free(struct linked_functions *functions);

/* Goes on to the binary that has @subprograms, and whose file_modified_at() is @built. */
void linked_functions_read(struct linked_functions *functions, const GArray *subprograms,
			   int64_t built);

/* The function of each instance of the subprogram @index. One is NULL if its text is not known. */
struct linked_function **linked_functions_of(const struct linked_functions *functions,
					     size_t index);

/* The innermost parsed function at @position, or NULL. Sets @run to the tokens there. */
struct linked_function *linked_function_at(const struct linked_functions *functions,
					   const struct position *position,
					   const struct token_run **run);

#endif /* PTCOV_SOURCE_FUNCTIONS_H */
