// SPDX-License-Identifier: GPL-2.0-only
#include "image/debug.h"

#include "base/file.h"
#include "base/util.h"
#include "image/debug_search.h"
#include "image/identity.h"
#include "image/split_search.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <unistd.h>

/* Relative links in a file start from where it really is. A bundle's member has no real path. */
static char *resolve(const char *path)
{
	return realpath(path, NULL) ?: g_strdup(path);
}

/* Returns the path of the separate debug file, or NULL. It is looked for only once. */
static const char *find_debug_file(struct image_debug *debug)
{
	if (!debug->searched) {
		debug->searched = true;
		debug->separate_path = debug_search_debug_file(debug);
		if (debug->separate_path)
			g_ptr_array_add(debug->files, resolve(debug->separate_path));
	}
	return debug->separate_path;
}

/* libdwfl calls this if the image itself has no .symtab. */
static int open_for_symbols(Dwfl_Module *module G_GNUC_UNUSED, void **debug,
			    const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
			    const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
			    GElf_Word crc G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
	const char *path = find_debug_file(*debug);

	return path ? file_open_regular(path, NULL) : -1;
}

static bool open_module(struct image_debug *debug, GError **error)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = open_for_symbols };
	const struct image *image = debug->image;
	int fd = file_open_regular(image->path, error);
	Dwarf_Addr bias;
	void **context;

	if (fd < 0)
		return false;
	debug->session = dwfl_begin(&callbacks);
	debug->module = dwfl_report_elf(debug->session, "", debug->dwarf_path, fd, 0, true);
	if (!debug->module) {
		close(fd);
		return fail(error, ERROR_MALFORMED, "%s: %s; use the ELF file that ran",
			    image->path, dwfl_errmsg(-1));
	}
	dwfl_report_end(debug->session, NULL, NULL);
	dwfl_module_info(debug->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = debug;

	debug->elf = dwfl_module_getelf(debug->module, &bias);
	return (debug->elf && identity_matches(debug->elf, &image->id)) ||
	       fail(error, ERROR_MISMATCH, "%s: it changed while it was being read; run again",
		    image->path);
}

static bool fail_unusable(const struct image_debug *debug, const char *cause, GError **error)
{
	return fail(error, ERROR_MALFORMED,
		    "%s: no usable debug information (%s); build it again with -g",
		    debug->dwarf_path, cause);
}

/* Reads the DWARF of the image itself or, if that has none, moves on to its separate debug file. */
static bool find_dwarf(struct image_debug *debug, GError **error)
{
	struct decompressor *decompressor = image_store_decompressor(debug->store);
	const char *path = debug->image->path;

	if (dwarf_file_begin(debug->main_file))
		return true;
	if (find_debug_file(debug)) {
		g_free(debug->dwarf_path);
		debug->dwarf_path = resolve(debug->separate_path);
		dwarf_file_close(debug->main_file);
		debug->main_file = dwarf_file_open(debug->separate_path, decompressor, error);
		return debug->main_file && (dwarf_file_begin(debug->main_file) ||
					    fail_unusable(debug, dwarf_errmsg(-1), error));
	}
	if (elf_has_dwarf(debug->elf))
		return fail_unusable(debug, dwarf_errmsg(-1), error);
	if (debug->refused)
		return fail(error, ERROR_MISMATCH,
			    "%s: no debug information: %s is not the debug file of this "
			    "build; name the right one with --search-dir, or build with -g",
			    path, debug->refused);
	return fail(error, ERROR_NOT_FOUND,
		    "%s: no debug information; build it with -g, or say where its debug "
		    "file is with --search-dir",
		    path);
}

/* Left alone, libdw would open a dwz file without checking its id. */
static bool attach_dwz_file(struct image_debug *debug, GError **error)
{
	g_autofree char *path = NULL;
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->main_file->dwarf, &name, &id);

	if (size <= 0)
		return true;
	path = debug_search_dwz_file(debug, name, id, size);
	if (path) {
		debug->dwz_file =
			dwarf_file_open(path, image_store_decompressor(debug->store), error);
		if (!debug->dwz_file)
			return false;
	}
	if (!path || !dwarf_file_begin(debug->dwz_file))
		return fail(error, ERROR_NOT_FOUND,
			    "%s: its dwz file %s is missing or of another build; say "
			    "where it is with --search-dir",
			    debug->dwarf_path, name);
	dwarf_setalt(debug->main_file->dwarf, debug->dwz_file->dwarf);
	g_ptr_array_add(debug->files, resolve(path));
	return true;
}

static bool open_dwarf(struct image_debug *debug, GError **error)
{
	Dwarf_CU *unit;

	if (!find_dwarf(debug, error) || !attach_dwz_file(debug, error))
		return false;
	debug->dwarf = debug->main_file->dwarf;
	if (dwarf_get_units(debug->dwarf, NULL, &unit, NULL, NULL, NULL, NULL))
		return fail_unusable(debug, "no units", error);
	return split_search_check(debug, error);
}

struct image_debug *image_debug_open_symbols(struct image_store *store, const struct image *image,
					     const char *recorded_path, GError **error)
{
	const struct image_search *search = image_store_search(store);
	g_autofree char *moved = g_build_filename(search->symfs ?: "", recorded_path, NULL);
	AUTO(image_debug) debug = g_new(struct image_debug, 1);

	*debug = (struct image_debug){
		.files = g_ptr_array_new_with_free_func(g_free),
		.store = store,
		.image = image,
		.recorded_path = g_canonicalize_filename(moved, NULL),
		.dwarf_path = resolve(image->path),
	};
	return open_module(debug, error) ? g_steal_pointer(&debug) : NULL;
}

struct image_debug *image_debug_open(struct image_store *store, const struct image *image,
				     const char *recorded_path, GError **error)
{
	AUTO(image_debug) debug = image_debug_open_symbols(store, image, recorded_path, error);
	g_autoptr(GError) absence = NULL;

	if (!debug)
		return NULL;
	debug->main_file = dwarf_file_open(image->path, image_store_decompressor(store), error);
	if (!debug->main_file)
		return NULL;
	if (!open_dwarf(debug, &absence)) {
		debug->absence = g_strdup(absence->message);
		debug->dwarf = NULL;
	}
	return g_steal_pointer(&debug);
}

void image_debug_drop_dwarf(struct image_debug *debug)
{
	if (debug->main_file)
		decompressor_forget(image_store_decompressor(debug->store), debug->main_file);
	g_clear_pointer(&debug->main_file, dwarf_file_close);
	debug->dwarf = NULL;
}

void image_debug_close(struct image_debug *debug)
{
	dwfl_end(debug->session);
	dwarf_file_close(debug->main_file);
	dwarf_file_close(debug->dwz_file);
	g_ptr_array_unref(debug->files);
	g_free(debug->absence);
	g_free(debug->recorded_path);
	g_free(debug->dwarf_path);
	g_free(debug->separate_path);
	g_free(debug->refused);
	g_free(debug);
}

static int compare_symbols(const void *a, const void *b)
{
	const struct image_symbol *first = a, *second = b;

	return COMPARE(first->address, second->address) ?: strcmp(first->name, second->name);
}

GArray *image_debug_symbols(struct image_debug *debug)
{
	const struct image *image = debug->image;
	GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct image_symbol));
	int count = dwfl_module_getsymtab(debug->module);

	for (int i = 1; i < count; i++) {
		struct image_symbol symbol;
		GElf_Word section;
		GElf_Sym entry;
		size_t left;
		int type;

		symbol.name = dwfl_module_getsym_info(debug->module, i, &entry, &symbol.address,
						      &section, NULL, NULL);
		if (!symbol.name || !*symbol.name || section == SHN_UNDEF || section == SHN_ABS ||
		    !image_code_at(image, symbol.address, &left))
			continue;
		type = GELF_ST_TYPE(entry.st_info);
		symbol.size = entry.st_size;
		symbol.is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		symbol.is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		if (symbol.is_function || type == STT_NOTYPE)
			g_array_append_val(symbols, symbol);
	}
	g_array_sort(symbols, compare_symbols);
	return symbols;
}
