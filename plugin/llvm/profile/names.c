// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/names.h"

#include <string.h>

uint64_t llvm_hash(const void *data, size_t size)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
	uint64_t digest[2];
	gsize length = sizeof(digest);

	g_checksum_update(checksum, data, size);
	g_checksum_get_digest(checksum, (guint8 *)digest, &length);
	return digest[0];
}

GHashTable *names_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

const struct profile_name *names_find(GHashTable *names, uint64_t hash)
{
	return g_hash_table_lookup(names, &hash);
}

static const struct profile_name *intern(GHashTable *names, uint64_t hash, const char *text,
					 size_t length)
{
	struct profile_name *name = g_hash_table_lookup(names, &hash);

	if (name)
		return name;
	name = g_malloc0(sizeof(*name) + length + 1);
	name->hash = hash;
	memcpy(name->text, text, length);
	g_hash_table_add(names, name);
	return name;
}

const struct profile_name *names_add(GHashTable *names, const char *text, size_t length)
{
	return intern(names, llvm_hash(text, length), text, length);
}

const struct profile_name *names_copy(GHashTable *names, const struct profile_name *name)
{
	return intern(names, name->hash, name->text, strlen(name->text));
}

const char *name_without_file(const char *name)
{
	const char *colon = strrchr(name, ':');
	size_t length = colon ? colon - name : 0;

	/* Not the colons of a demangled C++ name or of an Objective-C selector. */
	if (!length || !colon[1] || colon[-1] == ':' || !memchr(name, '.', length) ||
	    strpbrk(colon, "])>"))
		return name;
	return colon + 1;
}
