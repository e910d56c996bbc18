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

static bool has_subprogram_at(const struct binary *binary, uint64_t address)
{
	return array_rank(binary->subprograms, address) !=
	       array_rank(binary->subprograms, address + 1);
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
		if ((is_global && !is_runtime) || has_subprogram_at(binary, all[first].address))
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
		    has_runtime_name(&symbol) || has_subprogram_at(binary, symbol.address))
			continue;
		previous = symbol.address;
		symbol.name = g_string_chunk_insert(names, symbol.name);
		g_array_append_val(binary->lineless, symbol);
	}
}

/* Each function gets one line of a made-up file, in the order of their addresses. */
static void add_symbol(struct binary *binary, struct source_file *file, const char *name,
		       uint64_t address)
{
	struct evidence *evidence = &binary->evidence;
	struct function_record record = { .position = { file, evidence->records->len + 1, 0 },
					  .end_line = evidence->records->len + 1,
					  .name = name,
					  .has_linkage_name = true,
					  .from_line_table = true };
	struct direct_count entry = {
		record.position,
		evidence->records->len,
		{ .copy = NO_INDEX, .code = evidence->code->len, .kind = EVIDENCE_ENTRY }
	};
	struct machine_code code;

	machine_code_init_entry(&code, address);
	code.is_unwatched = !ranges_watch(binary_watched(binary), *code.ranges);
	if (code.is_unwatched)
		entry.site.kind = EVIDENCE_HIDDEN;
	g_array_append_val(evidence->code, code);
	g_array_append_val(evidence->records, record);
	g_array_append_val(evidence->direct, entry);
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
	FOR_EACH(struct image_symbol, symbol, symbols) {
		if (!is_whole_function(symbol) || symbol->address == previous)
			continue;
		previous = symbol->address;
		add_symbol(binary, file, g_string_chunk_insert(names, symbol->name),
			   symbol->address);
	}
	return binary->evidence.records->len;
}
