// SPDX-License-Identifier: GPL-2.0-only
#include "select/mentions.h"

/* Finding the parts of a pasted name takes square time. */
#define MAX_PASTED_LENGTH 128

struct name_index {
	GHashTable *names; /* a struct token to its struct name */
};

struct argument {
	struct entity *entity;
	struct name *name, *forwarder;
};

static void free_name(void *pointer)
{
	struct name *name = pointer;

	g_array_unref(name->mentions);
	g_clear_pointer(&name->arguments, g_array_unref);
	g_clear_pointer(&name->pasters, g_ptr_array_unref);
	g_free(name);
}

struct name_index *name_index_new(void)
{
	struct name_index *index = g_new(struct name_index, 1);

	index->names = g_hash_table_new_full(token_hash, token_key_equal, NULL, free_name);
	return index;
}

void name_index_free(struct name_index *index)
{
	g_hash_table_unref(index->names);
	g_free(index);
}

struct name *name_of_token(struct name_index *index, const struct token *token)
{
	struct name *name = g_hash_table_lookup(index->names, token);

	if (!name) {
		name = g_malloc0(sizeof(*name) + token->size + 1);
		name->key.text = memcpy(name->text, token->text, token->size);
		name->key.size = token->size;
		name->mentions = g_array_new(FALSE, FALSE, sizeof(struct mention));
		g_hash_table_insert(index->names, &name->key, name);
	}
	return name;
}

struct name *name_of_text(struct name_index *index, const char *text)
{
	return name_of_token(index, &(struct token){ .text = text, .size = strlen(text) });
}

void name_add_mention(struct name *name, struct entity *entity, unsigned int flags)
{
	GArray *all = name->mentions;
	struct mention *last = all->len ? &g_array_index(all, struct mention, all->len - 1) : NULL;

	if (last && last->entity == entity)
		last->flags |= flags;
	else
		g_array_append_val(all, ((struct mention){ entity, flags }));
}

void name_add_paster(struct name *name, struct entity *entity)
{
	name->pasters = name->pasters ?: g_ptr_array_new();
	g_ptr_array_add(name->pasters, entity);
}

void name_add_argument(struct name *callee, struct entity *entity, struct name *argument,
		       struct name *forwarder)
{
	callee->arguments = callee->arguments ?: g_array_new(FALSE, FALSE, sizeof(struct argument));
	g_array_append_val(callee->arguments, ((struct argument){ entity, argument, forwarder }));
}

void name_index_finish(struct name_index *index)
{
	g_autoptr(GPtrArray) macros = g_ptr_array_new();

	FOR_EACH_VALUE(struct name, name, index->names)
		if (name->pastes)
			g_ptr_array_add(macros, name);
	for (size_t i = 0; i < macros->len; i++) {
		const struct name *macro = macros->pdata[i];

		if (!macro->arguments)
			continue;
		FOR_EACH(const struct argument, argument, macro->arguments) {
			if (!argument->forwarder) {
				name_add_paster(argument->name, argument->entity);
			} else if (!argument->forwarder->pastes) {
				argument->forwarder->pastes = true;
				g_ptr_array_add(macros, argument->forwarder);
			}
		}
	}
}

static GPtrArray *pasters_of_part(const struct name_index *index, const char *text, size_t size)
{
	const struct name *part =
		g_hash_table_lookup(index->names, &(struct token){ .text = text, .size = size });

	return part ? part->pasters : NULL;
}

GPtrArray *name_pasters(const struct name_index *index, const struct name *name)
{
	/* Whether the text from each place on is made of digits and of parts that are pasted. */
	bool is_pasted[MAX_PASTED_LENGTH + 1];
	GPtrArray *found = g_ptr_array_new();
	size_t length = name->key.size;

	if (length > MAX_PASTED_LENGTH)
		return found;
	is_pasted[length] = true;
	for (size_t start = length; start--;) {
		is_pasted[start] = g_ascii_isdigit(name->text[start]) && is_pasted[start + 1];
		/* The whole name is no part of itself. */
		for (size_t end = start + 1; end < length + !!start; end++) {
			GPtrArray *pasters =
				is_pasted[end]
					? pasters_of_part(index, name->text + start, end - start)
					: NULL;

			is_pasted[start] |= pasters != NULL;
			if (pasters && (!start || end == length))
				g_ptr_array_extend(found, pasters, NULL, NULL);
		}
	}
	if (!is_pasted[0])
		g_ptr_array_set_size(found, 0);
	return found;
}
