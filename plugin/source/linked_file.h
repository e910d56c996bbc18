/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_LINKED_FILE_H
#define PTCOV_SOURCE_LINKED_FILE_H

/*
 * Ties one use of a file to the functions in its text. The steps are linked_file_read(), then
 * linked_file_parse() for each batch, on any threads, and last linked_file_finish().
 */

#include "source/file_use.h"
#include "source/texts.h"

/* A function of the source, in one binary. */
struct linked_function {
	struct source_function *source;
	struct linked_function *outer; /* the nearest with a graph that it is nested in, or NULL */
	size_t rows, marks;	       /* in its body, from units that mark their statements */
	bool is_split;		       /* some of its code is entered in the middle */

	uint32_t summed_copy; /* see struct function_copy; NO_INDEX until evidence.c makes one */
};

struct linked_file {
	struct source_text *text;
	uint64_t digest;	/* of the use */
	GPtrArray *linked;	/* struct linked_function, by position */
	GPtrArray *by_instance; /* the same, or NULL, for each instance of the use */
	GArray *heads;		/* of those that have a graph */

	/* These last from reading until finishing. */
	struct syntax_file *syntax;
	GPtrArray *batches;  /* the functions that no binary had before, in equal shares of work */
	size_t batch_tokens; /* in the last */
};

struct linked_file *linked_file_new(struct source_text *text);
void linked_file_free(struct linked_file *file);

/* A file that is shown not to be what was compiled gets its change set, and has no functions. */
void linked_file_read(struct linked_file *file, const struct file_use *use);
void linked_file_parse(const struct linked_file *file, size_t batch, struct flow_parser *parser,
		       struct header_cache *headers);
void linked_file_finish(struct linked_file *file, const struct file_use *use);

/* The innermost parsed function at a position, or NULL. Sets @run to the tokens there. */
struct linked_function *linked_file_function_at(const struct linked_file *file, uint32_t line,
						uint32_t column, const struct token_run **run);

#endif /* PTCOV_SOURCE_LINKED_FILE_H */
