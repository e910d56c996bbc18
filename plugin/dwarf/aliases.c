// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/aliases.h"

#include "image/debug.h"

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

static void add_alias(GHashTable *aliases, const struct image_symbol *symbol, size_t index)
{
	char *plain = symbol->is_local && g_str_has_prefix(symbol->name, "_Z")
			      ? plain_name(symbol->name)
			      : NULL;

	g_hash_table_insert(aliases, g_strndup(symbol->name, strcspn(symbol->name, ".")),
			    GSIZE_TO_POINTER(index + 1));
	if (plain)
		g_hash_table_insert(aliases, plain, GSIZE_TO_POINTER(index + 1));
}

GHashTable *aliases_find(GArray *symbols, GArray *subprograms, size_t first_subprogram)
{
	GHashTable *aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t index = first_subprogram; index < subprograms->len; index++) {
		uint64_t entry = g_array_index(subprograms, struct subprogram, index).entry;
		size_t first = array_rank(symbols, entry), end = array_rank(symbols, entry + 1);

		for (size_t i = first; end - first > 1 && i < end; i++)
			add_alias(aliases, &g_array_index(symbols, struct image_symbol, i), index);
	}
	return aliases;
}

void aliases_add(GHashTable *aliases, GArray *subprograms, const struct declaration *function)
{
	size_t found =
		function->name ? GPOINTER_TO_SIZE(g_hash_table_lookup(aliases, function->name)) : 0;
	struct instance instance = { .declaration = *function,
				     .parent = NO_INDEX,
				     .is_call = true };
	struct subprogram *kept, alias;

	if (!found || !function->position.file)
		return;
	kept = &g_array_index(subprograms, struct subprogram, found - 1);
	if (same_line(&kept->declared, &function->position) || !strcmp(kept->name, function->name))
		return;
	kept->is_folded = kept->has_twin = true;
	alias = *kept;
	alias.declared = function->position;
	alias.name = function->name;
	alias.symbol = NULL;
	instance.entry_address = alias.entry;
	alias.instances =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(instance)), &instance, 1);
	alias.ranges = g_array_new(FALSE, FALSE, sizeof(struct instance_range));
	alias.rows = g_array_new(FALSE, FALSE, sizeof(struct code_row));
	g_array_append_val(subprograms, alias);
}
