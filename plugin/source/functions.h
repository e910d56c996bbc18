/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FUNCTIONS_H
#define PTCOV_SOURCE_FUNCTIONS_H

/* Finds the text of each function that DWARF names, and parses it. */

#include "dwarf/subprogram.h"
#include "syntax/flow_graph.h"

/* A function of the source. Binaries that were built with the same arms of each #if share it. */
struct source_function {
	const struct source_file *file;
	uint32_t line, end_line; /* of its name, and of its last brace */
	uint32_t body_line, body_column;
	struct flow_graph *graph; /* NULL if it cannot be parsed */
	GArray *statement_lines;  /* uint32_t; only without a graph */
	bool *has_code;		  /* for each condition, whether any build has a row of it */
	bool is_optimized;	  /* in any build */
};

/* A function of the source, in one binary. */
struct linked_function {
	struct source_function *source;
	struct linked_function *outer; /* the nearest that it is nested in, or NULL */
	size_t rows, marks;	       /* in its body, from units that mark their statements */
	bool is_split;		       /* some of its code is entered in the middle */

	uint32_t summed_copy; /* see struct function_copy; NO_INDEX until evidence.c makes one */
};

/* What is kept of the texts from one binary to the next. */
struct source_texts;

struct source_texts *source_texts_new(void);
void source_texts_free(struct source_texts *texts);

/* A new array of all the struct source_function that have been found, by file and position. */
GPtrArray *source_texts_functions(const struct source_texts *texts);

/* Appends to @unlinked the functions of @file that are in no binary: struct coverage_unlinked. */
void source_texts_add_unlinked(const struct source_texts *texts, const struct source_file *file,
			       GArray *unlinked);

/* The functions of one binary. */
struct linked_functions;

/*
 * Reads, on up to @jobs threads, each file that @subprograms have code from. A file that is shown
 * not to be what was compiled gets its change set, and is not used. @built is the binary's time.
 */
struct linked_functions *linked_functions_new(struct source_texts *texts, GArray *subprograms,
					      int64_t built, unsigned int jobs);
void linked_functions_free(struct linked_functions *functions);
DEFINE_AUTO(linked_functions, linked_functions_free)

/* The function of each instance of the subprogram @index. One is NULL if its text is not known. */
struct linked_function **linked_functions_of(const struct linked_functions *functions,
					     size_t index);

/* The innermost parsed function at @position, or NULL. Sets @run to the tokens there. */
struct linked_function *linked_function_at(const struct linked_functions *functions,
					   const struct position *position,
					   const struct token_run **run);

#endif /* PTCOV_SOURCE_FUNCTIONS_H */
