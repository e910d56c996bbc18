// SPDX-License-Identifier: GPL-2.0-only
#include "select/program.h"

#include "base/array.h"
#include "base/names.h"
#include "dwarf/unit_lines.h"
#include "source/map.h"

#include <dwarf.h>

static void free_module(void *pointer)
{
	struct module *module = pointer;

	g_ptr_array_unref(module->functions);
	g_free(module);
}

static void free_binary(void *pointer)
{
	struct program_binary *binary = pointer;

	g_ptr_array_unref(binary->modules);
	g_free(binary);
}

static void free_file(void *pointer)
{
	struct program_file *file = pointer;

	g_ptr_array_unref(file->modules);
	g_array_unref(file->copies);
	g_free(file);
}

void program_free(struct program *program)
{
	g_array_unref(program->symbols);
	g_string_chunk_free(program->names);
	g_hash_table_unref(program->files);
	g_ptr_array_unref(program->modules);
	g_ptr_array_unref(program->binaries);
	source_map_free(program->map);
	g_free(program);
}

static struct module *add_module(struct program *program, struct program_binary *binary)
{
	struct module *module = g_new(struct module, 1);

	*module = (struct module){ .index = program->modules->len,
				   .binary = binary,
				   .functions = g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(program->modules, module);
	g_ptr_array_add(binary->modules, module);
	return module;
}

static struct machine_function *add_function(struct module *module, uint64_t start, uint64_t end)
{
	struct machine_function *function = g_new(struct machine_function, 1);

	*function = (struct machine_function){ { start, MAX(end, start + 1) }, module, false };
	g_ptr_array_add(module->functions, function);
	return function;
}

static struct program_file *file_of(struct program *program, const struct source_file *source)
{
	struct program_file *file = g_hash_table_lookup(program->files, source->path);

	if (!file) {
		file = g_new(struct program_file, 1);
		*file = (struct program_file){
			.path = source->path,
			.is_system = source->standing == SOURCE_OF_SYSTEM,
			.modules = g_ptr_array_new(),
			.copies = g_array_new(FALSE, FALSE, sizeof(struct copy)),
		};
		g_hash_table_insert(program->files, file->path, file);
	}
	return file;
}

static void add_copy(struct program *program, const struct position *declared, const char *name,
		     struct machine_function *host)
{
	struct copy copy = { declared->line, name, host };

	g_array_append_val(
		declared->file ? file_of(program, declared->file)->copies : program->symbols, copy);
}

static void add_symbol(struct program *program, struct module *module,
		       const struct image_symbol *symbol)
{
	add_copy(program, &(struct position){ 0 },
		 g_string_chunk_insert(program->names, symbol->name),
		 add_function(module, symbol->address, symbol->address + symbol->size));
}

/* A linker that folds identical functions may erase the DWARF of all but one. Symbols remain. */
static void add_shared_symbols(struct program *program, struct module *module, GArray *symbols)
{
	const struct image_symbol *all = (const void *)symbols->data;

	for (size_t first = 0, end = 1; first < symbols->len; first = end++) {
		g_autofree char *name = NULL;
		bool differ = false;

		/* The variants of one constructor read alike. */
		for (; end < symbols->len && all[end].address == all[first].address; end++) {
			g_autofree char *other = name_for_people(all[end].name);

			name = name ?: name_for_people(all[first].name);
			differ |= strcmp(name, other) != 0;
		}
		for (size_t i = first; differ && i < end; i++)
			add_symbol(program, module, &all[i]);
	}
}

/* Whether two functions lie in one section, apart from the constructors of static objects. */
static bool has_shared_section(const struct binary *binary, const struct unit_lines *lines)
{
	FOR_EACH(struct line_sequence, sequence, lines->table.sequences) {
		size_t end = array_rank(binary->subprograms, sequence->end);
		uint64_t seen = 0;

		for (size_t i = array_rank(binary->subprograms, sequence->start); i < end; i++) {
			const struct subprogram *subprogram =
				&g_array_index(binary->subprograms, struct subprogram, i);

			if (strstr(subprogram->name, "__cxx_global") ||
			    strstr(subprogram->name, "_GLOBAL__"))
				continue;
			if (seen && subprogram->entry != seen)
				return true;
			seen = subprogram->entry;
		}
	}
	return false;
}

/*
 * gcc says which code it optimised at link time, and describes its sources in units without code.
 * LLVM says nothing, and drops a unit of which nothing is left. But at link time it gives each
 * function a section of its own, so a unit with a shared section was compiled alone.
 */
static struct module *read_unit(struct program *program, const struct binary *binary,
				struct program_binary *own, struct image_debug *debug,
				const struct line_sections *sections, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(die, DW_AT_producer, &attribute)) ?: "";
	bool is_gnu = g_str_has_prefix(producer, "GNU ");
	bool has_code = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
	AUTO(unit_lines) lines =
		unit_lines_new(die, sections, program->map->context.sources,
			       is_gnu ? UINT64_MAX : sections_code_start(debug->elf));
	bool is_alone = has_code && (is_gnu ? !g_str_has_prefix(producer, "GNU GIMPLE")
					    : has_shared_section(binary, lines));
	struct module *module = is_alone ? add_module(program, own) : own->linked;

	own->hides_files |= has_code && !is_alone && !is_gnu;
	for (size_t i = 0; i < lines->table.files->len; i++) {
		struct source_file *source = unit_lines_file(lines, i);
		GPtrArray *modules = source ? file_of(program, source)->modules : NULL;

		if (modules && (!modules->len || modules->pdata[modules->len - 1] != module))
			g_ptr_array_add(modules, module);
	}
	return module;
}

static void add_subprogram(struct program *program, const struct subprogram *subprogram,
			   uint64_t next_entry, struct module *module)
{
	/* A cold part is entered from the hot one, so the code that follows the entry will do. */
	struct machine_function *function =
		add_function(module, subprogram->entry, MIN(subprogram->end, next_entry));

	module->is_optimized |= subprogram->is_optimized;
	add_copy(program, &subprogram->declared, subprogram->name, function);
	for (uint32_t i = 1; subprogram->instances && i < subprogram->instances->len; i++) {
		const struct instance *instance = subprogram_instance(subprogram, i);

		if (instance_is_reported(instance))
			add_copy(program, &instance->declaration.position,
				 instance->declaration.name, function);
	}
}

/* Code without debug information may come from any file, and may be optimised. */
static void add_lineless(struct program *program, struct program_binary *binary,
			 const struct image_symbol *symbol)
{
	add_symbol(program, binary->linked, symbol);
	binary->hides_files = binary->linked->is_optimized = true;
}

static void read_binary(struct program *program, const struct binary *binary)
{
	AUTO(image_debug) debug = binary_open_debug(binary, program->map->context.store, NULL);
	struct program_binary *own = g_new(struct program_binary, 1);
	g_autoptr(GPtrArray) by_unit = g_ptr_array_new();
	g_autoptr(GArray) symbols = NULL;
	struct line_sections sections;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	*own = (struct program_binary){ .traced = binary->traced,
					.problem = binary->problem,
					.modules = g_ptr_array_new() };
	own->linked = add_module(program, own);
	g_ptr_array_add(program->binaries, own);
	if (own->problem || !debug || !debug->dwarf) {
		own->problem = own->problem ?: "its debug information cannot be read";
		return;
	}
	sections = line_sections_of(debug->dwarf);
	while (!dwarf_get_units(debug->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		g_ptr_array_add(by_unit, read_unit(program, binary, own, debug, &sections, &die));
	FOR_EACH(const struct subprogram, subprogram, binary->subprograms) {
		size_t next = array_rank(binary->subprograms, subprogram->entry + 1);

		add_subprogram(
			program, subprogram,
			next < binary->subprograms->len
				? g_array_index(binary->subprograms, struct subprogram, next).entry
				: UINT64_MAX,
			subprogram->unit < by_unit->len ? by_unit->pdata[subprogram->unit]
							: own->linked);
	}
	FOR_EACH(const struct image_symbol, symbol, binary->lineless)
		add_lineless(program, own, symbol);
	symbols = image_debug_symbols(debug);
	/* That list leaves out main(), which in Rust is the toolchain's. */
	FOR_EACH(const struct image_symbol, symbol, symbols)
		if (!strcmp(symbol->name, "main") &&
		    array_rank(binary->subprograms, symbol->address) ==
			    array_rank(binary->subprograms, symbol->address + 1))
			add_lineless(program, own, symbol);
	add_shared_symbols(program, own->linked, symbols);
}

static void add_imported(struct program *program, const struct coverage_file *imported)
{
	struct position declared = { .file = source_files_get(program->map->context.sources,
							      imported->path, NULL) };

	/* The file is known from now on, even if it has no functions. */
	file_of(program, declared.file);
	FOR_EACH(const struct coverage_function, function, imported->functions) {
		declared.line = function->line;
		add_copy(program, &declared, function->name, NULL);
	}
}

struct program *program_read(const struct ptcov_counts *counts, struct image_store *store,
			     const struct source_options *options, GError **error)
{
	AUTO(program) program = g_new(struct program, 1);

	*program = (struct program){
		.binaries = g_ptr_array_new_with_free_func(free_binary),
		.modules = g_ptr_array_new_with_free_func(free_module),
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_file),
		.symbols = g_array_new(FALSE, FALSE, sizeof(struct copy)),
		.names = g_string_chunk_new(BUFSIZ),
		.options = { .scope.path_maps = options->scope.path_maps, .jobs = options->jobs },
	};
	program->map = source_map_read(counts, store, &program->options, MAP_TO_SELECT, error);
	if (!program->map)
		return NULL;
	FOR_EACH_POINTER(const struct binary, binary, program->map->binaries)
		if (!binary->problem || !is_system_image(binary->path))
			read_binary(program, binary);
	FOR_EACH_POINTER(const struct coverage_file, imported, program->map->imported_keys->files)
		add_imported(program, imported);
	return g_steal_pointer(&program);
}

const char *program_locate(const struct program *program, const char *path)
{
	return source_files_get(program->map->context.sources, path, NULL)->path;
}
