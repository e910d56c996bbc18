// SPDX-License-Identifier: GPL-2.0-only
/* What a binary's symbols tell of the code that has no lines. */
#include "source/binary.h"

#include "base/array.h"

#include <fnmatch.h>

/* Whether calls go to @symbol, and not just jumps from the function that it is a part of. */
static bool is_whole_function(const struct image_symbol *symbol)
{
	return symbol->is_function && !strstr(symbol->name, ".cold") &&
	       !strstr(symbol->name, ".part.");
}

static bool has_piece_at(const struct binary *binary, uint64_t address)
{
	return array_rank(binary->pieces, address) != array_rank(binary->pieces, address + 1);
}

static bool matches_any(const char *name, const char *const *globs)
{
	while (*globs && fnmatch(*globs, name, 0))
		globs++;
	return *globs;
}

/* Of start-up code, of what is linked in even from a shared C library, or of C++'s library. */
static bool has_runtime_name(const struct image_symbol *symbol)
{
	static const char *const globs[] = {
		"_[!Z]*", "main", /* Rust's */
		"abort",  "atexit",	  "at_quick_exit", "pthread_atfork",
		"_ZS*",	  "_ZNS*",	  "_ZNKS*",	   "_ZT[hv]n*_NS*",
		"_ZGTt*", "_Z[nd][alw]*", "_ZN*__gnu_*",   "_ZN*__cxxabi*",
		NULL,
	};

	return matches_any(symbol->name, globs);
}

/*
 * Run-time libraries that are linked statically come last. They begin after the last of the user's
 * global functions that precedes one of their landmarks. Returns how many @symbols come before.
 */
static size_t count_before_runtime(const struct binary *binary, GArray *symbols)
{
	static const char *const landmarks[] = { "__libc_start_main", "__gxx_personality_v0",
						 NULL };
	const struct image_symbol *all = (const void *)symbols->data;
	size_t count = 0;

	for (size_t first = 0, end = 0; first < symbols->len; first = end) {
		bool is_global = false, is_runtime = false;

		for (; end < symbols->len && all[end].address == all[first].address; end++) {
			if (matches_any(all[end].name, landmarks))
				return count;
			is_global |= !all[end].is_local;
			is_runtime |= has_runtime_name(&all[end]);
		}
		if ((is_global && !is_runtime) || has_piece_at(binary, all[first].address))
			count = end;
	}
	return symbols->len;
}

void binary_find_lineless(struct binary *binary, GArray *symbols)
{
	size_t count = count_before_runtime(binary, symbols);
	GStringChunk *names = binary_add_names(binary);
	uint64_t previous = 0;

	for (size_t i = 0; i < count; i++) {
		struct image_symbol symbol = g_array_index(symbols, struct image_symbol, i);

		if (symbol.address == previous || !is_whole_function(&symbol) || !symbol.size ||
		    has_runtime_name(&symbol) || has_piece_at(binary, symbol.address))
			continue;
		previous = symbol.address;
		symbol.name = g_string_chunk_insert(names, symbol.name);
		g_array_append_val(binary->lineless, symbol);
	}
}

static void add_symbol(struct binary *binary, struct source_file *file, const char *name,
		       uint64_t address)
{
	struct term entry = { .address = address, .size = 1, .kind = TERM_GROUP };
	struct probe probe = {
		.position = { .file = file, .line = binary->pieces->len + 1 },
		.function = { .name = name,
			      .end_line = binary->pieces->len + 1,
			      .has_linkage_name = true },
		.term_count = 1,
		.slot = NO_INDEX,
		.kind = PROBE_FUNCTION,
	};
	struct piece piece = {
		.entry = address,
		.start = address,
		.end = address + 1,
		.name = name,
		.probes = g_memdup2(&probe, sizeof(probe)),
		.probe_count = 1,
		.terms = g_memdup2(&entry, sizeof(entry)),
	};

	g_array_append_val(binary->pieces, piece);
}

bool binary_read_symbols(struct binary *binary, const struct mapping_context *context)
{
	AUTO(image_debug) debug = binary_open_debug(binary, context->store, NULL);
	g_autoptr(GArray) symbols = debug ? image_debug_symbols(debug) : NULL;
	g_autofree char *path = g_strconcat(binary->path, " (symbols)", NULL);
	GStringChunk *names = binary_add_names(binary);
	uint64_t previous = 0;
	struct source_file *file;

	if (!symbols)
		return false;
	file = source_files_get(context->sources, path, NULL);
	file->standing = SOURCE_IN_SCOPE;
	file->has_no_text = true;
	g_array_set_size(binary->pieces, 0);
	FOR_EACH(struct image_symbol, symbol, symbols) {
		if (!is_whole_function(symbol) || symbol->address == previous)
			continue;
		previous = symbol->address;
		add_symbol(binary, file, g_string_chunk_insert(names, symbol->name),
			   symbol->address);
	}
	return binary->pieces->len;
}
