/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_MENTIONS_H
#define PTCOV_SELECT_MENTIONS_H

#include "syntax/tokens.h"

/*
 * An index of which entities (entities.h) mention which name. Names are not resolved, so all things
 * of one name count as one.
 */

struct entity;

enum mention_flag {
	MENTION_IN_HEAD = 1 << 0,    /* before the body of a function */
	MENTION_AS_CODE = 1 << 1,    /* where a function could be called or pointed at */
	MENTION_ON_ITS_OWN = 1 << 2, /* not after "." or "->" */
	MENTION_CONSTRUCTS = 1 << 3, /* where a variable's initialisation could run it */
};

struct mention {
	struct entity *entity;
	unsigned int flags; /* enum mention_flag, of all the mentions in @entity */
};

/* An identifier, or the base name of a file that is included or that a string names. */
struct name {
	struct token key;
	GArray *mentions;   /* struct mention */
	GArray *arguments;  /* of its uses, should it be a macro; or NULL */
	GPtrArray *pasters; /* struct entity: those that may paste it into a longer name; or NULL */
	bool is_function, is_class; /* some entity defines it as one */
	bool pastes;		    /* it is a macro that pastes its arguments */
	char text[];
};

struct name_index;

struct name_index *name_index_new(void);
void name_index_free(struct name_index *index);

/* Finds or adds the name that @token spells. */
struct name *name_of_token(struct name_index *index, const struct token *token);
struct name *name_of_text(struct name_index *index, const char *text);

void name_add_mention(struct name *name, struct entity *entity, unsigned int flags);

/* Notes that @entity may paste @name to something. */
void name_add_paster(struct name *name, struct entity *entity);

/*
 * Notes that @entity passes @argument to @callee. If @entity is a macro and @argument one of its
 * parameters, @forwarder is that macro's name, and otherwise NULL.
 */
void name_add_argument(struct name *callee, struct entity *entity, struct name *argument,
		       struct name *forwarder);

/* Follows arguments into the macros that paste them. Call it after the last file is indexed. */
void name_index_finish(struct name_index *index);

/* A new array of the struct entity that could spell @name with the help of "##". */
GPtrArray *name_pasters(const struct name_index *index, const struct name *name);

#endif /* PTCOV_SELECT_MENTIONS_H */
