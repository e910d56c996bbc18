/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_MACRO_TABLE_H
#define PTCOV_SYNTAX_MACRO_TABLE_H

#include "syntax/syntax.h"

/* One #define. */
struct macro_definition {
	const struct token *name;
	const struct token *parameters; /* with the commas between them; NULL without brackets */
	const struct token *body;
	uint32_t parameter_tokens, body_tokens;
	uint32_t line; /* 0 in a header, or in an arm of an #if that is not kept */
};

/* All the definitions of one name. Which of them the compiler saw is not known. */
struct macro {
	GArray *definitions; /* struct macro_definition */
	bool is_ambiguous;   /* two of them differ */
	bool is_undefined_here;
	bool may_drop_arguments; /* one of them takes arguments and uses none */

	/* These belong to macros.c. */
	bool is_busy, knows_effects, knows_pragma, is_pragma;
	uint8_t effects; /* enum hidden_effect */
};

/* The directives of the headers that have been read. Many threads may share it. */
struct header_cache;

struct header_cache *header_cache_new(void);
void header_cache_free(struct header_cache *cache);

/* The names that one file may use. The keys are struct token. */
struct macro_table {
	GHashTable *macros;	 /* struct macro */
	GHashTable *enumerators; /* a GPtrArray of each struct enumerator with the name */
	GArray *own_enumerators;
};

/*
 * Returns a new table for the @file at @path and what it includes. Headers are sought near their
 * includer, so the system's macros stay unknown. The table borrows from @file and @cache.
 */
struct macro_table *macro_table_new(const struct syntax_file *file, const char *path,
				    struct header_cache *cache);
void macro_table_free(struct macro_table *table);
DEFINE_AUTO(macro_table, macro_table_free)

/* The definition of @macro that holds at @line of the file, or NULL if that is not certain. */
const struct macro_definition *macro_definition_at(const struct macro *macro, uint32_t line);

#endif /* PTCOV_SYNTAX_MACRO_TABLE_H */
