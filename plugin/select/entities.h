/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_ENTITIES_H
#define PTCOV_SELECT_ENTITIES_H

#include "select/mentions.h"

/*
 * Cuts a source file into entities: its functions, macros and declarations, without what is nested
 * in a function. Every token of every arm of an #if belongs to an entity.
 */

struct source;

enum entity_kind {
	ENTITY_FUNCTION,
	ENTITY_GENERATED, /* a function whose head is a macro, such as TEST(a, b) */
	ENTITY_PROTOTYPE, /* by its looks; it is one only if a function has that name */
	ENTITY_MACRO,	  /* #define or #undef */
	ENTITY_DIRECTIVE, /* any other */
	ENTITY_TYPE,	  /* the head of a class, a data member, an alias or "extern" */
	ENTITY_VARIABLE,
	ENTITY_OPAQUE, /* anything else, such as the use of a macro */
};

/* What an entity means may depend on more than its tokens, mostly through a macro that it uses. */
enum dependence {
	DEPENDS_ON_LINES = 1 << 0,   /* __LINE__ */
	DEPENDS_ON_SPACING = 1 << 1, /* an argument that # turns into a string */
	DEPENDS_ON_COUNTER = 1 << 2, /* __COUNTER__, whose later uses so depend on this entity */
};

struct entity {
	struct source *file;
	enum entity_kind kind;
	uint32_t first_line, last_line;
	uint64_t hash, head_hash; /* of its tokens, and of those before a function's body */
	uint64_t line_hash;	  /* of the lines of its tokens */
	uint64_t spacing_hash;	  /* of which of its tokens touch */
	uint8_t dependences;	  /* enum dependence */
	GPtrArray *names;	  /* struct name: what it declares */
	struct name *owner; /* the class or namespace that qualifies it or the class around it */
	bool is_member;
	bool is_static; /* a function that is local to its unit, or a member that is in no object */
	bool is_constexpr;
	bool is_implicit; /* an operator, a constructor, a destructor or a trait's method */
	bool is_hook;	  /* it, or a function with this macro, can be called without its name */
	bool precedes_include; /* of a macro, which may then configure another header */
};

/*
 * Returns a new array of the struct entity of @text, in order, and enters their mentions in @index.
 * A text that cannot be cut is one opaque entity. Appends new strings to @includes: the paths that
 * its #include directives name.
 */
GPtrArray *entities_read(struct source *file, GBytes *text, enum language language,
			 struct name_index *index, GPtrArray *includes);

static inline struct name *entity_name(const struct entity *entity)
{
	return entity->names->len ? entity->names->pdata[0] : NULL;
}

static inline bool entity_is_function(const struct entity *entity)
{
	return entity->kind == ENTITY_FUNCTION || entity->kind == ENTITY_GENERATED;
}

#endif /* PTCOV_SELECT_ENTITIES_H */
