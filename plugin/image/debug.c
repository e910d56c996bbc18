// SPDX-License-Identifier: GPL-2.0-only
#include "image/debug.h"

#include "base/file.h"
#include "base/util.h"
#include "image/identity.h"
#include "image/split_search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <unistd.h>
#include <zlib.h>

/* A struct image_debug, and what libdw's callback needs. */
struct finder {
	struct image_debug debug;
	Dwfl_Callbacks callbacks;
	char *folders;	 /* libdw's search path */
	char *refused;	 /* a debug file that was there but would not do */
	GError *failure; /* of the first debug file that could not be opened */
	bool searched;	 /* for the separate debug file */
	bool has_dwz_file;
};

static bool has_dwarf(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name &&
		    (g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_")) &&
		    !g_str_has_suffix(name, "_gdb_scripts"))
			return true;
	}
	return false;
}

static bool has_id(Elf *elf, const struct image_id *wanted)
{
	struct image_id id;

	identity_of_elf(elf, &id);
	return identity_equal(&id, wanted);
}

static bool holds_dwarf_of(const char *path, const struct image_id *id)
{
	g_autoptr(GBytes) contents = file_map(path, NULL);
	g_autoptr(Elf) elf = contents ? identity_open_elf(contents) : NULL;

	return elf && has_dwarf(elf) && has_id(elf, id);
}

/* Looks where libdw cannot: --binary, perf's cache, bundles, and anywhere under a --search-dir. */
static char *find_by_id(struct finder *finder, const struct image_id *id)
{
	g_autoptr(GPtrArray) paths = image_store_debug_candidates(finder->debug.store, id);

	g_ptr_array_add(paths, g_strdup(finder->debug.recorded_path));
	for (size_t i = 0; i < paths->len; i++)
		if (holds_dwarf_of(paths->pdata[i], id))
			return g_ptr_array_steal_index(paths, i);
	return NULL;
}

/* A debug link names a file beside @file or, if @hidden, in the folder .debug there. */
static char *linked_path(const char *file, const char *link, bool hidden)
{
	g_autofree char *guess = g_strconcat(basename(file), ".debug", NULL);
	g_autofree char *name = g_build_filename(hidden ? ".debug" : "", link ?: guess, NULL);

	return file_path_beside(file, name);
}

/* libdw does this too, but cannot see into a bundle. */
static char *find_by_checksum(const char *file, const char *link, GElf_Word crc)
{
	for (int hidden = false; hidden <= true; hidden++) {
		g_autofree char *path = linked_path(file, link, hidden);
		g_autoptr(GBytes) contents = file_map(path, NULL);

		if (contents &&
		    crc32_z(0, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents)) == crc)
			return g_steal_pointer(&path);
	}
	return NULL;
}

/*
 * Notes the file that @link names near @file, for the message if libdw refuses it. Returns false
 * if that is a FIFO or a device, on which libdw would wait for ever.
 */
static bool inspect_link(struct finder *finder, const char *file, const char *link)
{
	for (int hidden = false; hidden <= true; hidden++) {
		g_autofree char *path = linked_path(file, link, hidden);

		if (!finder->refused && !access(path, F_OK))
			finder->refused = g_strdup(path);
		if (file_is_special(path))
			return false;
	}
	return true;
}

static char *find_by_libdw(struct finder *finder, const struct image_id *id, const char *file,
			   const char *link, GElf_Word crc)
{
	g_autofree char *found = NULL, *by_fd = NULL, *path = NULL;
	int fd;

	if (!inspect_link(finder, file, link))
		return NULL;
	errno = 0;
	fd = dwfl_standard_find_debuginfo(finder->debug.module, NULL, NULL, 0, file, link, crc,
					  &found);
	if (fd < 0)
		return NULL;
	by_fd = file_path_of_fd(fd);
	path = g_strdup(found) ?: g_file_read_link(by_fd, NULL);
	close(fd);
	/* libdw has verified a file that it names, but trusts whatever debuginfod sends. */
	if (found || !path || holds_dwarf_of(path, id))
		return g_steal_pointer(&path);
	g_free(finder->refused);
	finder->refused = g_steal_pointer(&path);
	return NULL;
}

static char *find_debug_file(struct finder *finder, const char *file, const char *link,
			     GElf_Word crc)
{
	const struct image_id *id = &finder->debug.image->id;
	char *path;

	/* libdw asks again when it wants symbols. */
	if (finder->searched)
		return NULL;
	finder->searched = true;
	path = find_by_id(finder, id);
	/* Without a build id or a checksum, libdw would accept any file with the right name. */
	if (path || (id->is_digest && !crc))
		return path;
	path = id->is_digest ? find_by_checksum(file, link, crc) : NULL;
	path = path ?: find_by_libdw(finder, id, file, link, crc);
	if (!path && link && strcmp(file, finder->debug.recorded_path) != 0)
		path = find_by_libdw(finder, id, finder->debug.recorded_path, link, crc);
	return path;
}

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

static char *find_dwz_file(struct finder *finder, const char *link, const struct image_id *id)
{
	const char *symfs = image_store_search(finder->debug.store)->symfs;
	g_autofree char *named = file_path_beside(finder->debug.dwarf_path, link);
	g_autofree char *moved = g_build_filename(symfs ?: "/", link, NULL);

	if (holds_dwarf_of(named, id))
		return g_steal_pointer(&named);
	if (holds_dwarf_of(moved, id))
		return g_steal_pointer(&moved);
	return find_by_id(finder, id)
		       ?: find_by_libdw(finder, id, finder->debug.dwarf_path, link, 0);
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
			  Dwarf_Addr base G_GNUC_UNUSED, const char *file, const char *link,
			  GElf_Word crc, char **found G_GNUC_UNUSED)
{
	struct finder *finder = *context;
	g_autofree char *path = NULL;
	Dwarf_Addr bias;
	struct image_id id;
	bool for_dwz;
	int fd;

	/* libdw asks for the dwz file as soon as it has the DWARF, which sets this bias. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	for_dwz = bias != (Dwarf_Addr)-1 && dwz_link(dwfl_module_getdwarf(module, &bias), &id);
	path = for_dwz ? find_dwz_file(finder, link, &id)
		       : find_debug_file(finder, file, link, crc);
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

static void append_folder(GString *folders, const char *folder)
{
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);

	if (!strchr(absolute, ':'))
		g_string_append_printf(folders, ":%s", absolute);
}

static char *search_path(const struct image_search *search)
{
	GString *folders = g_string_new(":.debug");

	for (char **folder = search->directories; folder && *folder; folder++)
		append_folder(folders, *folder);
	if (search->symfs) {
		g_autofree char *inside = g_build_filename(search->symfs, "usr/lib/debug", NULL);

		append_folder(folders, inside);
	}
	append_folder(folders, "/usr/lib/debug");
	return g_string_free(folders, FALSE);
}

static bool open_module(struct finder *finder, GError **error)
{
	struct image_debug *debug = &finder->debug;
	const struct image *image = finder->debug.image;
	int fd = open_for_libdw(finder, image->path, error);
	Dwarf_Addr bias;
	void **context;

	if (fd < 0)
		return false;
	finder->callbacks = (Dwfl_Callbacks){ .find_debuginfo = find_debuginfo,
					      .debuginfo_path = &finder->folders };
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
	return (debug->elf && has_id(debug->elf, &image->id)) ||
	       fail(error, ERROR_MISMATCH, "%s: it changed while it was being read; run again",
		    image->path);
}

static char *explain_absence(const struct finder *finder)
{
	const char *path = finder->debug.image->path, *cause = dwfl_errmsg(-1);

	if (finder->debug.files->len || has_dwarf(finder->debug.elf))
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
		.folders = search_path(search),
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
	g_free(finder->folders);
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
