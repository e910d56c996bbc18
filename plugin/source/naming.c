// SPDX-License-Identifier: GPL-2.0-only
/* Gives all the copies of a function one name, so that their counts add up. */
#include "source/binary.h"

#include "base/array.h"

static unsigned int hash_plain_name(const void *pointer)
{
	const struct piece *piece = pointer;

	return g_str_hash(piece->name) ^ piece->declared.line;
}

static gboolean same_plain_name(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return same_line(&a->declared, &b->declared) && !strcmp(a->name, b->name);
}

static void name_from_symbols(struct piece *piece, GHashTable *named)
{
	for (uint32_t i = 0; i < piece->probe_count; i++) {
		struct probe *probe = &piece->probes[i];
		struct piece key = { .declared = probe->position };
		const struct piece *source;

		if (probe->kind != PROBE_FUNCTION || probe->function.has_linkage_name)
			continue;
		key.name = probe->function.name;
		source = piece->symbol && same_plain_name(piece, &key)
				 ? piece
				 : g_hash_table_lookup(named, &key);
		if (source)
			probe->function.name = source->symbol;
	}
}

/* A function without a linkage name takes its symbol's, in its inlined copies too. */
static void take_symbol_names(GPtrArray *binaries)
{
	g_autoptr(GHashTable) named = g_hash_table_new(hash_plain_name, same_plain_name);

	for (size_t i = 0; i < binaries->len; i++)
		FOR_EACH(struct piece, piece, ((struct binary *)binaries->pdata[i])->pieces)
			if (piece->symbol)
				g_hash_table_add(named, piece);
	for (size_t i = 0; i < binaries->len && g_hash_table_size(named); i++)
		FOR_EACH(struct piece, piece, ((struct binary *)binaries->pdata[i])->pieces)
			name_from_symbols(piece, named);
}

/* The name that the constructor or destructor @name has among @names, or else @name. */
static const char *emitted_name(const char *name, GHashTable *names)
{
	g_autofree char *copy = g_strdup(name);
	const char *found = NULL;

	for (char *digit = copy; !found && (digit = strchr(digit, '4')); digit++) {
		if (digit == copy || (digit[-1] != 'C' && digit[-1] != 'D'))
			continue;
		*digit = '2';
		found = g_hash_table_lookup(names, copy);
		*digit = '4';
	}
	return found ?: name;
}

/* gcc calls a constructor C4 where it is only inlined, and C2 where it is emitted; so with D4. */
static void take_emitted_names(GPtrArray *binaries)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH_POINTER(struct binary, binary, binaries)
		FOR_EACH(struct piece, piece, binary->pieces)
			g_hash_table_add(names, (char *)(piece->symbol ?: piece->name));
	FOR_EACH_POINTER(struct binary, binary, binaries) {
		FOR_EACH(struct piece, piece, binary->pieces) {
			for (uint32_t i = 0; i < piece->probe_count; i++) {
				struct probe *probe = &piece->probes[i];

				if (probe->kind == PROBE_FUNCTION &&
				    g_str_has_prefix(probe->function.name, "_Z"))
					probe->function.name =
						emitted_name(probe->function.name, names);
			}
		}
	}
}

void binaries_name_functions(GPtrArray *binaries)
{
	take_symbol_names(binaries);
	take_emitted_names(binaries);
}
