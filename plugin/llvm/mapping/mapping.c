// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/mapping.h"

#include "base/path.h"
#include "image/identity.h"
#include "llvm/mapping/sections.h"
#include "llvm/profile/fields.h"

#define FUNCTION_ALIGNMENT 8

/* A translation unit, which its functions find by the hash of its encoded paths. */
struct unit {
	uint64_t hash;
	GPtrArray *paths;
};

static void free_unit(void *pointer)
{
	struct unit *unit = pointer;

	g_ptr_array_unref(unit->paths);
	g_free(unit);
}

void mapping_free(struct mapping *mapping)
{
	g_ptr_array_unref(mapping->functions);
	g_hash_table_unref(mapping->names);
	g_hash_table_unref(mapping->units);
	g_free(mapping);
}

static char *next_path(struct cursor *list)
{
	struct cursor text;
	uint64_t length;

	if (!cursor_uleb(list, &length) || length > PATH_MAX || !cursor_take(list, length, &text))
		return NULL;
	return g_strndup((const char *)text.data, length);
}

static bool read_paths(struct input *input, unsigned int version, GPtrArray *paths)
{
	g_autofree char *directory = NULL;
	g_autoptr(GBytes) block = NULL;
	struct cursor list;
	uint64_t count;

	if (!input_uleb(input, &count, "the source paths"))
		return false;
	if (count > input_left(input))
		return input_fail(input, "there are more source paths than bytes to hold them");
	block = read_compressed(input, "the source paths");
	if (!block)
		return false;
	list = cursor_of(block);
	for (uint64_t i = 0; i < count; i++) {
		g_autofree char *path = next_path(&list);

		if (!path || (i && !*path))
			return input_fail(input, "a source path is empty, too long or cut short");
		g_ptr_array_add(paths, path_resolve(directory, path));
		if (!i && version >= MAPPING_COMPILATION_DIRECTORY)
			directory = g_steal_pointer(&path);
	}
	return true;
}

/* The last record of a section may lack its padding. */
static void skip_padding(struct input *input, size_t start)
{
	input->cursor.offset +=
		MIN((start - input->cursor.offset) % FUNCTION_ALIGNMENT, input_left(input));
}

static bool read_unit(struct input *input, struct mapping *mapping)
{
	struct {
		uint32_t unused, paths_size, also_unused, version;
	} header;
	struct input paths;
	struct unit *unit;
	uint64_t hash;

	if (!input_read(input, &header, sizeof(header), "the coverage mapping"))
		return false;
	/* LLVM's documentation counts versions from 1, and the field from 0. */
	if (header.version < MAPPING_OLDEST || header.version > MAPPING_NEWEST)
		return fail(
			input->error, ERROR_UNSUPPORTED,
			"%s: offset 0x%zx: coverage mapping version %lld is unknown (%d to %d are "
			"read); import the output of 'llvm-cov export -format=lcov' instead",
			input->path, input->item, header.version + 1LL, MAPPING_OLDEST + 1,
			MAPPING_NEWEST + 1);
	if (!input_take(input, header.paths_size, 1, &paths, "the source paths"))
		return false;
	mapping->version = MAX(mapping->version, header.version);
	hash = llvm_hash(input_here(&paths), input_left(&paths));
	if (g_hash_table_contains(mapping->units, &hash))
		return true;
	unit = g_new(struct unit, 1);
	*unit = (struct unit){ hash, g_ptr_array_new_with_free_func(g_free) };
	g_hash_table_add(mapping->units, unit);
	return read_paths(&paths, header.version, unit->paths);
}

static bool is_placeholder(const struct mapping_function *function)
{
	struct mapping_function quiet = *function;
	AUTO(function_body) body = NULL;

	if (function->hash)
		return false;
	quiet.encoded.error = NULL;
	body = function_body_read(&quiet);
	return body && body->paths->len == 1 && !body->expressions->len &&
	       body->regions->len == 1 &&
	       g_array_index(body->regions, struct region, 0).counter == COUNTER_ZERO;
}

/* Of the records of one name the first counts, unless it is a placeholder. */
static void add_function(struct mapping *mapping, GHashTable *by_name,
			 const struct mapping_function *function)
{
	struct mapping_function *known = g_hash_table_lookup(by_name, function->name);

	if (!known) {
		known = g_memdup2(function, sizeof(*function));
		known->is_placeholder = is_placeholder(function);
		g_ptr_array_add(mapping->functions, known);
		g_hash_table_insert(by_name, (void *)function->name, known);
	} else if (known->is_placeholder && !is_placeholder(function)) {
		*known = *function;
	}
}

static bool read_function(struct input *input, struct mapping *mapping, GHashTable *by_name)
{
	struct __attribute__((packed)) {
		uint64_t name_hash;
		uint32_t size;
		uint64_t hash, unit_hash;
	} header;
	struct mapping_function function = { 0 };
	const struct unit *unit;

	if (!input_read(input, &header, sizeof(header), "a function's mapping"))
		return false;
	unit = g_hash_table_lookup(mapping->units, &(uint64_t){ header.unit_hash });
	function.name = names_find(mapping->names, header.name_hash);
	if (!unit || !function.name)
		return input_fail(input, "a function's %s missing",
				  unit ? "name is" : "source paths are");
	function.hash = header.hash;
	function.paths = unit->paths;
	if (!input_take(input, header.size, 1, &function.encoded, "a function's mapping"))
		return false;
	mapping->size += header.size;
	add_function(mapping, by_name, &function);
	return true;
}

static bool read_sections(Elf *elf, const struct input *file, struct mapping *mapping)
{
	struct section_search units = { .elf = elf, .file = *file, .name = SECTION_FILES };
	struct section_search functions = { .elf = elf, .file = *file, .name = SECTION_FUNCTIONS };
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	struct llvm_section section;
	struct input *input = &section.input;

	while (llvm_section_next(&units, &section))
		for (size_t start = input->cursor.offset; input_left(input);
		     skip_padding(input, start))
			if (!read_unit(input, mapping))
				return false;
	if (!g_hash_table_size(mapping->units))
		return fail(file->error, ERROR_UNSUPPORTED,
			    "%s: has no coverage mapping; build it with -fprofile-instr-generate "
			    "-fcoverage-mapping or -C instrument-coverage, and do not strip it",
			    file->path);
	if (!llvm_sections_read_names(elf, file, mapping->names))
		return false;
	while (llvm_section_next(&functions, &section))
		for (size_t start = input->cursor.offset; input_left(input);
		     skip_padding(input, start))
			if (!read_function(input, mapping, by_name))
				return false;
	return true;
}

struct mapping *mapping_read(const struct input *file, GBytes *bytes)
{
	g_autoptr(Elf) elf = identity_open_elf(bytes);
	AUTO(mapping) mapping = NULL;

	if (!elf) {
		fail(file->error, ERROR_MALFORMED,
		     "%s: not a little-endian ELF file; name the binary first, then its profiles",
		     file->path);
		return NULL;
	}
	mapping = g_new0(struct mapping, 1);
	mapping->functions = g_ptr_array_new_with_free_func(g_free);
	mapping->names = names_new();
	mapping->units = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_unit, NULL);
	return read_sections(elf, file, mapping) ? g_steal_pointer(&mapping) : NULL;
}
