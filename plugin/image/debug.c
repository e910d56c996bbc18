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

/* A struct image_debug, and what libdw's callback needs. */
struct finder {
	struct image_debug debug;
	Dwfl_Callbacks callbacks;
	char *refused;	 /* a debug file that was there but would not do */
	GError *failure; /* of the first debug file that could not be opened */
	bool searched;	 /* for the separate debug file */
	bool has_dwz_file;
};

/* Returns the name of the dwz file that @dwarf needs, or NULL. */
static const char *dwz_link(Dwarf *dwarf, struct image_id *id)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &bytes);

	if (size <= 0)
		return NULL;
	*id = (struct image_id){ .value.size = MIN(size, BUILD_ID_MAX) };
	memcpy(id->value.bytes, bytes, id->value.size);
	return name;
}

/* Relative links in a file start from where it really is. A bundle's member has no real path. */
static char *resolve(const char *path)
{
	return realpath(path, NULL) ?: g_strdup(path);
}

static int open_for_libdw(const struct finder *finder, const char *path, GError **error)
{
	return decompressor_open(image_store_decompressor(finder->debug.store), path, error);
}

static int find_debuginfo(Dwfl_Module *module, void **context, const char *name G_GNUC_UNUSED,
			  Dwarf_Addr base G_GNUC_UNUSED, const char *file G_GNUC_UNUSED,
			  const char *link_name, GElf_Word crc, char **found G_GNUC_UNUSED)
{
	struct finder *finder = *context;
	g_autofree char *path = NULL;
	Dwarf_Addr bias;
	struct debug_link link = { link_name, crc, finder->debug.image->id };
	bool for_dwz;
	int fd;

	/* libdw asks for the dwz file as soon as it has the DWARF, which sets this bias. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	for_dwz = bias != (Dwarf_Addr)-1 && dwz_link(dwfl_module_getdwarf(module, &bias), &link.id);
	if (for_dwz)
		path = debug_search_dwz_file(&finder->debug, &link, &finder->refused);
	else if (!finder->searched) /* libdw asks again when it wants symbols */
		path = debug_search_debug_file(&finder->debug, &link, &finder->refused);
	finder->searched |= !for_dwz;
	fd = path ? open_for_libdw(finder, path, finder->failure ? NULL : &finder->failure) : -1;
	if (fd < 0)
		return -1;

	g_ptr_array_add(finder->debug.files, resolve(path));
	if (for_dwz) {
		finder->has_dwz_file = true;
	} else {
		g_free(finder->debug.dwarf_path);
		finder->debug.dwarf_path = resolve(path);
	}
	return fd;
}

static bool open_module(struct finder *finder, GError **error)
{
	static char *search_path = ":.debug"; /* debug_search.c has looked everywhere else */
	struct image_debug *debug = &finder->debug;
	const struct image *image = finder->debug.image;
	int fd = open_for_libdw(finder, image->path, error);
	Dwarf_Addr bias;
	void **context;

	if (fd < 0)
		return false;
	finder->callbacks = (Dwfl_Callbacks){ .find_debuginfo = find_debuginfo,
					      .debuginfo_path = &search_path };
	debug->session = dwfl_begin(&finder->callbacks);
	debug->module = dwfl_report_elf(debug->session, "", finder->debug.dwarf_path, fd, 0, true);
	if (!debug->module) {
		close(fd);
		return fail(error, ERROR_MALFORMED, "%s: %s; use the ELF file that ran",
			    image->path, dwfl_errmsg(-1));
	}
	dwfl_report_end(debug->session, NULL, NULL);
	dwfl_module_info(debug->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = finder;
	debug->elf = dwfl_module_getelf(debug->module, &bias);
	return (debug->elf && identity_matches(debug->elf, &image->id)) ||
	       fail(error, ERROR_MISMATCH, "%s: it changed while it was being read; run again",
		    image->path);
}

static char *explain_absence(const struct finder *finder)
{
	const char *path = finder->debug.image->path, *cause = dwfl_errmsg(-1);

	if (finder->debug.files->len || elf_has_dwarf(finder->debug.elf))
		return g_strdup_printf(
			"%s: no usable debug information (%s); build it again with -g",
			finder->debug.dwarf_path, finder->debug.dwarf ? "no units" : cause);
	if (finder->refused)
		return g_strdup_printf(
			"%s: no debug information: %s is not the debug file of this "
			"build; name the right one with --search-dir, or build with -g",
			path, finder->refused);
	return g_strdup_printf("%s: no debug information; build it with -g, or say where its debug "
			       "file is with --search-dir",
			       path);
}

/* Returns why the DWARF that libdw found must not be used, or NULL. */
static char *check_dwarf(struct finder *finder)
{
	struct image_debug *debug = &finder->debug;
	const char *dwz_name;
	struct image_id id;
	Dwarf_CU *unit;

	if (finder->failure)
		return g_strdup(finder->failure->message);
	if (!debug->dwarf)
		return explain_absence(finder);
	/* Left alone, libdw would go on to open a dwz file without checking its id. */
	dwz_name = dwz_link(debug->dwarf, &id);
	if (dwz_name && !finder->has_dwz_file)
		return g_strdup_printf("%s: its dwz file %s is missing or of another build; say "
				       "where it is with --search-dir",
				       finder->debug.dwarf_path, dwz_name);
	if (dwarf_get_units(debug->dwarf, NULL, &unit, NULL, NULL, NULL, NULL))
		return explain_absence(finder);

	return split_search_check(debug);
}

struct image_debug *image_debug_open(struct image_store *store, const struct image *image,
				     const char *recorded_path, GError **error)
{
	const struct image_search *search = image_store_search(store);
	g_autofree char *moved = g_build_filename(search->symfs ?: "", recorded_path, NULL);
	struct finder *finder = g_new(struct finder, 1);
	AUTO(image_debug) debug = &finder->debug;
	Dwarf_Addr bias;

	*finder = (struct finder){
		.debug.files = g_ptr_array_new_with_free_func(g_free),
		.debug.store = store,
		.debug.image = image,
		.debug.recorded_path = g_canonicalize_filename(moved, NULL),
		.debug.dwarf_path = resolve(image->path),
	};
	if (!open_module(finder, error))
		return NULL;
	debug->dwarf = dwfl_module_getdwarf(debug->module, &bias);
	debug->absence = check_dwarf(finder);
	if (debug->absence)
		debug->dwarf = NULL;
	return g_steal_pointer(&debug);
}

void image_debug_close(struct image_debug *debug)
{
	struct finder *finder = (struct finder *)debug;

	if (!debug)
		return;
	dwfl_end(debug->session);
	g_ptr_array_unref(debug->files);
	g_free(debug->absence);
	g_free(finder->debug.recorded_path);
	g_free(finder->debug.dwarf_path);
	g_free(finder->refused);
	g_clear_error(&finder->failure);
	g_free(finder);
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
