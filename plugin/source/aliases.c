// SPDX-License-Identifier: GPL-2.0-only
#include "source/aliases.h"

#include "base/array.h"

#include <stdlib.h>

/* The last identifier in the name of a local C++ function, or NULL for a constructor and such. */
static char *plain_name(const char *mangled)
{
	const char *rest = mangled + strspn(mangled, "_ZNLK"), *name = NULL;
	size_t length = 0;

	while (g_ascii_isdigit(*rest)) {
		length = strtoul(rest, (char **)&name, 10);
		rest = name + strnlen(name, length);
		rest += *rest == 'L';
	}
	return name && *rest != 'C' && *rest != 'D' ? g_strndup(name, strnlen(name, length)) : NULL;
}

static void add_alias(GHashTable *aliases, const struct image_symbol *symbol, struct piece *piece)
{
	char *plain = symbol->is_local && g_str_has_prefix(symbol->name, "_Z")
			      ? plain_name(symbol->name)
			      : NULL;

	g_hash_table_insert(aliases, g_strndup(symbol->name, strcspn(symbol->name, ".")), piece);
	if (plain)
		g_hash_table_insert(aliases, plain, piece);
}

GHashTable *aliases_find(GArray *symbols, struct piece *pieces, size_t count)
{
	GHashTable *aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (struct piece *piece = pieces; piece < pieces + count; piece++) {
		size_t first = array_rank(symbols, piece->entry),
		       end = array_rank(symbols, piece->entry + 1);

		for (size_t i = first; end - first > 1 && i < end; i++)
			add_alias(aliases, &g_array_index(symbols, struct image_symbol, i), piece);
	}
	return aliases;
}

void aliases_match(GHashTable *aliases, const struct declaration *function)
{
	struct piece *piece = function->name ? g_hash_table_lookup(aliases, function->name) : NULL;

	if (piece && function->position.file && !same_line(&piece->declared, &function->position) &&
	    strcmp(piece->name, function->name) != 0)
		piece->is_folded = true;
}
