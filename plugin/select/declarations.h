/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_DECLARATIONS_H
#define PTCOV_SELECT_DECLARATIONS_H

#include "select/entities.h"

/* The tokens of one entity, from @first up to but not including @end, with matched brackets. */
struct entity_tokens {
	const struct token *tokens; /* of the whole file */
	uint32_t first, end;
	enum language language;
	struct name_index *index;
};

/* These tell an entity's kind, names and properties. The caller has set its class, if any. */
void describe_function(struct entity *entity, const struct entity_tokens *head, uint32_t name);
void describe_declaration(struct entity *entity, const struct entity_tokens *text);

/* What the brace after @head opens. */
enum scope_kind {
	SCOPE_NONE, /* an initialiser, an enumeration or something unknown */
	SCOPE_NAMESPACE,
	SCOPE_CLASS,
	SCOPE_TRAIT, /* one of Rust's, or an implementation of one */
};

/* Sets @name to that of a class, or to NULL if it has none or is a template's specialisation. */
enum scope_kind describe_scope(const struct entity_tokens *head, struct name **name);

/* The words in the head of a function that let code call it without naming it. Ends with NULL. */
extern const char *const hook_words[];

#endif /* PTCOV_SELECT_DECLARATIONS_H */
