/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_TEXTS_H
#define PTCOV_SOURCE_TEXTS_H

/* What is known of the source files' text. All binaries share it, so a function is parsed once. */

#include "dwarf/source_files.h"
#include "syntax/flow_graph.h"

/* A name with arguments. */
struct source_call {
	uint32_t edge;
	uint32_t name;	 /* its token_hash() */
	bool is_foreign; /* it follows an object or "std::", so it may be of any class or library */
	bool is_doubtful; /* a macro may skip it, or it may be of a variable with that name */
};

/* A function of the source. Binaries that were built with the same arms of each #if share it. */
struct source_function {
	const struct source_file *file;
	uint32_t line, end_line; /* of its name, and of its last brace */
	uint32_t body_line, body_column;
	uint32_t name;		  /* its token_hash() */
	GArray *calls;		  /* struct source_call; only with a graph */
	struct flow_graph *graph; /* NULL if it cannot be parsed */
	GArray *statement_lines;  /* uint32_t; only without a graph */
	bool *has_code;		  /* for each condition, whether any build has a row of it */
	bool *has_row;		  /* likewise for each edge, even if the row has no instruction */
	bool has_columns;	  /* without, a row may be of any condition on its line */
	bool is_optimized, is_inlined; /* in any build */
	bool has_twin;		       /* likewise; see struct subprogram */
	bool has_namesake;	       /* in its file, linked or not */
	bool is_called_unnamed;	       /* it is an operator, a constructor or a destructor */
	bool is_empty; /* it is a constructor or a destructor in which nothing is written */
};

/* One file. Only one thread at a time may change it. */
struct source_text {
	struct source_file *file;
	GHashTable *functions; /* struct source_function, by a digest of its tokens' places */
	GTree *unlinked; /* from a line to struct coverage_unlinked, or to NULL if it is linked */
};

struct source_texts {
	GHashTable *by_file; /* struct source_text */
	struct header_cache *headers;
};

struct source_texts *source_texts_new(void);
void source_texts_free(struct source_texts *texts);

/* The text of @file, which is added if it is new. */
struct source_text *source_texts_get(struct source_texts *texts, struct source_file *file);

/* A new array of all the struct source_function that have been found, by file and position. */
GPtrArray *source_texts_functions(const struct source_texts *texts);

/* Appends to @unlinked the functions of @file that are in no binary: struct coverage_unlinked. */
void source_texts_add_unlinked(const struct source_texts *texts, const struct source_file *file,
			       GArray *unlinked);

/* The function @index of @syntax. If it sets @is_new, source_function_parse() must follow. */
struct source_function *source_text_function(struct source_text *text,
					     const struct syntax_file *syntax, uint32_t index,
					     bool *is_new);

/* Notes which of the functions of @syntax one binary has. */
void source_text_note_linked(struct source_text *text, const struct syntax_file *syntax,
			     const bool *is_linked);

/* The other arguments are those of flow_graph_parse(). */
void source_function_parse(struct source_function *function, struct flow_parser *parser,
			   const struct syntax_file *syntax, uint32_t index,
			   const struct macro_table *macros);

#endif /* PTCOV_SOURCE_TEXTS_H */
