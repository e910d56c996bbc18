/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_INLINING_H
#define PTCOV_SELECT_INLINING_H

#include "select/sources.h"

/*
 * Finds the machine code into which a function may have vanished. An optimiser can inline a call
 * and fold it to nothing, or remove it and keep its result, and neither leaves an instruction or
 * any DWARF. The caller can then vanish in the same way. So this follows the mentions of a function
 * up to all its callers, for as long as one optimised module sees the whole chain.
 */
struct inlining {
	/* struct entity: where a chain could not be followed, so that whole modules were marked. */
	GPtrArray *dead_ends;
	/* struct entity: the variables whose initialisation may run a followed function. */
	GPtrArray *variables;

	struct sources *sources;
	size_t words;	     /* in a set of modules, which has a bit for each */
	uint64_t *optimized; /* such a set */
	uint64_t *followed;  /* the modules in which any function has been followed */
	GHashTable *sets; /* by struct source: who sees it; by struct entity: where it is reached */
	/* The same by struct name, for each combination of the flags that are asked for. */
	GHashTable *name_sets[MENTION_AS_CODE + MENTION_ON_ITS_OWN + 1];
	GQueue pending; /* struct entity whose set has grown */
};

struct inlining *inlining_new(struct sources *sources);
void inlining_free(struct inlining *inlining);

/*
 * Marks the machine code that holds a copy of @function, in the modules of @set or, if that is
 * NULL, in all. Returns whether any copy is known.
 */
bool inlining_mark_copies(const struct inlining *inlining, const struct entity *function,
			  const uint64_t *set);

/* Whether the compiler or a library's template may call @function without anyone naming it. */
bool inlining_is_implicit(const struct inlining *inlining, const struct entity *function);

/* A new array of the struct module that may have compiled or included @source. */
GPtrArray *inlining_modules_of(const struct inlining *inlining, const struct source *source);

/* Marks the machine code into which @function may have vanished. */
void inlining_follow(struct inlining *inlining, struct entity *function);

/* Marks the code of @source, which cannot be read, in the modules where it could be a caller. */
bool inlining_mark_unread(struct inlining *inlining, const struct source *source);

#endif /* PTCOV_SELECT_INLINING_H */
