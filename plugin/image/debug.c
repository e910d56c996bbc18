// SPDX-License-Identifier: GPL-2.0-only
#include "image/debug.h"

#include "base/file.h"
#include "base/output_guard.h"
#include "base/util.h"
#include "image/identity.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

/* A struct image_debug, and what libdw's callback needs. */
struct finder {
	struct image_debug debug;
	struct image_store *store;
	const struct image *image;
	char *recorded_path; /* under --symfs, if that is given */

	Dwfl_Callbacks callbacks;
	char *folders;	  /* libdw's search path */
	char *dwarf_path; /* of the file that has the DWARF */
	char *refused;	  /* a debug file that was there but would not do */
	bool searched;	  /* for the separate debug file */
	bool has_dwz_file;
};

static bool is_special_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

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

/* Looks where libdw cannot: --binary, perf's cache, and anywhere under a --search-dir. */
static int find_by_id(struct finder *finder, const struct image_id *id)
{
	g_autoptr(GPtrArray) paths = image_store_debug_candidates(finder->store, id);

	g_ptr_array_add(paths, g_strdup(finder->recorded_path));
	for (size_t i = 0; i < paths->len; i++)
		if (holds_dwarf_of(paths->pdata[i], id))
			return file_open_regular(paths->pdata[i], NULL);
	return -1;
}

/*
 * Notes the file that @link names near @file, for the message if libdw refuses it. Returns false
 * if that is a FIFO or a device, on which libdw would wait for ever.
 */
static bool inspect_link(struct finder *finder, const char *file, const char *link)
{
	g_autofree char *guess = g_strconcat(basename(file), ".debug", NULL);
	g_autofree char *hidden = g_build_filename(".debug", link ?: guess, NULL);
	const char *names[] = { link ?: guess, hidden };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = file_path_beside(file, names[i]);

		if (!finder->refused && !access(path, F_OK))
			finder->refused = g_strdup(path);
		if (is_special_file(path))
			return false;
	}
	return true;
}

/* debuginfod gives a descriptor and no name. */
static char *path_of_descriptor(int fd)
{
	g_autofree char *link = file_path_of_fd(fd);

	return g_file_read_link(link, NULL) ?: g_steal_pointer(&link);
}

static int find_by_libdw(struct finder *finder, const struct image_id *id, const char *file,
			 const char *link, GElf_Word crc)
{
	g_autofree char *found = NULL, *path = NULL;
	int fd;

	if (!inspect_link(finder, file, link))
		return -1;
	errno = 0;
	fd = dwfl_standard_find_debuginfo(finder->debug.module, NULL, NULL, 0, file, link, crc,
					  &found);
	/* libdw has verified a file that it names, but trusts whatever debuginfod sends. */
	if (fd < 0 || found)
		return fd;
	path = path_of_descriptor(fd);
	if (holds_dwarf_of(path, id))
		return fd;
	g_free(finder->refused);
	finder->refused = g_steal_pointer(&path);
	close(fd);
	return -1;
}

static int find_debug_file(struct finder *finder, const char *file, const char *link, GElf_Word crc)
{
	const struct image_id *id = &finder->image->id;
	int fd;

	/* libdw asks again when it wants symbols. */
	if (finder->searched)
		return -1;
	finder->searched = true;
	fd = find_by_id(finder, id);
	/* Without a build id or a checksum, libdw would accept any file with the right name. */
	if (fd >= 0 || (id->is_digest && !crc))
		return fd;
	fd = find_by_libdw(finder, id, file, link, crc);
	if (fd < 0 && link && strcmp(file, finder->recorded_path) != 0)
		fd = find_by_libdw(finder, id, finder->recorded_path, link, crc);
	return fd;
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

static int find_dwz_file(struct finder *finder, const char *link, const struct image_id *id)
{
	const char *symfs = image_store_search(finder->store)->symfs;
	g_autofree char *named = file_path_beside(finder->dwarf_path, link);
	g_autofree char *moved = g_build_filename(symfs ?: "/", link, NULL);
	int fd;

	if (holds_dwarf_of(named, id))
		return file_open_regular(named, NULL);
	if (holds_dwarf_of(moved, id))
		return file_open_regular(moved, NULL);
	fd = find_by_id(finder, id);
	return fd >= 0 ? fd : find_by_libdw(finder, id, finder->dwarf_path, link, 0);
}

static int find_debuginfo(Dwfl_Module *module, void **context, const char *name G_GNUC_UNUSED,
			  Dwarf_Addr base G_GNUC_UNUSED, const char *file, const char *link,
			  GElf_Word crc, char **found G_GNUC_UNUSED)
{
	struct finder *finder = *context;
	Dwarf_Addr bias;
	struct image_id id;
	bool for_dwz;
	int fd;

	/* libdw asks for the dwz file as soon as it has the DWARF, which sets this bias. */
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	for_dwz = bias != (Dwarf_Addr)-1 && dwz_link(dwfl_module_getdwarf(module, &bias), &id);
	fd = for_dwz ? find_dwz_file(finder, link, &id) : find_debug_file(finder, file, link, crc);
	if (fd < 0)
		return -1;

	output_guard_add_fd(fd);
	g_ptr_array_add(finder->debug.files, path_of_descriptor(fd));
	if (for_dwz) {
		finder->has_dwz_file = true;
	} else {
		g_free(finder->dwarf_path);
		finder->dwarf_path = path_of_descriptor(fd);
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
	const struct image *image = finder->image;
	int fd = file_open_regular(image->path, error);
	Dwarf_Addr bias;
	void **context;

	if (fd < 0)
		return false;
	finder->callbacks = (Dwfl_Callbacks){ .find_debuginfo = find_debuginfo,
					      .debuginfo_path = &finder->folders };
	debug->session = dwfl_begin(&finder->callbacks);
	debug->module = dwfl_report_elf(debug->session, "", finder->dwarf_path, fd, 0, true);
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

/* Returns the name of a skeleton unit's .dwo file, and the paths at which libdw tries it. */
static const char *split_paths(const struct finder *finder, Dwarf_Die *unit, char *paths[2])
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	g_autofree char *built = NULL;

	if (!name)
		return NULL;
	built = g_build_filename(g_path_is_absolute(name) || !folder ? "" : folder, name, NULL);
	paths[0] = file_path_beside(finder->dwarf_path, name);
	paths[1] = file_path_beside(finder->dwarf_path, built);
	return name;
}

struct split_dwarf *image_debug_open_split(struct image_debug *debug, Dwarf_Die *skeleton)
{
	struct finder *finder = (struct finder *)debug;
	const char *symfs = image_store_search(finder->store)->symfs;
	struct image_id id = split_dwarf_id(skeleton->cu);
	g_autoptr(GPtrArray) candidates = image_store_debug_candidates(finder->store, &id);
	char *paths[2] = { NULL };

	if (symfs && split_paths(finder, skeleton, paths))
		g_ptr_array_add(candidates, g_build_filename(symfs, paths[1], NULL));
	g_free(paths[0]);
	g_free(paths[1]);
	for (size_t i = 0; i < candidates->len; i++) {
		AUTO(split_dwarf) file = split_dwarf_open(candidates->pdata[i]);

		if (file && identity_equal(&file->id, &id))
			return g_steal_pointer(&file);
	}
	return NULL;
}

static void split_file_clear(void *data)
{
	struct split_file *file = data;

	g_free(file->name);
	g_free(file->path);
}

GArray *image_debug_split_files(struct image_debug *debug)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(struct split_file));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	g_array_set_clear_func(files, split_file_clear);
	while (!dwarf_get_units(debug->dwarf, unit, &unit, NULL, &type, &die, NULL)) {
		AUTO(split_dwarf) moved = NULL;
		size_t before = files->len;
		char *paths[2] = { NULL };
		const char *name = type == DW_UT_skeleton
					   ? split_paths((struct finder *)debug, &die, paths)
					   : NULL;

		for (size_t i = 0; name && i < G_N_ELEMENTS(paths); i++) {
			struct split_file file;

			if (access(paths[i], F_OK) || (i && !strcmp(paths[0], paths[1])))
				continue;
			file = (struct split_file){ g_strdup(name), g_strdup(paths[i]) };
			g_array_append_val(files, file);
		}
		moved = name && files->len == before ? image_debug_open_split(debug, &die) : NULL;
		if (moved)
			g_array_append_val(files, ((struct split_file){ g_strdup(name),
									g_strdup(moved->path) }));
		g_free(paths[0]);
		g_free(paths[1]);
	}
	return files;
}

/* ELFCOMPRESS_ZSTD, which older headers lack and an older libdw cannot read. */
#define COMPRESSED_WITH_ZSTD 2

static bool has_zstd_sections(const char *path)
{
	g_autoptr(GBytes) contents = file_map(path, NULL);
	g_autoptr(Elf) elf = contents ? identity_open_elf(contents) : NULL;
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD)
			return true;
	return false;
}

static char *explain_absence(const struct finder *finder)
{
	const char *path = finder->image->path, *cause = dwfl_errmsg(-1);

	if (has_zstd_sections(finder->dwarf_path))
		return g_strdup_printf(
			"%s: its debug information is compressed with zstd, which this "
			"libdw cannot read; run objcopy --decompress-debug-sections on it",
			finder->dwarf_path);
	if (finder->debug.files->len || has_dwarf(finder->debug.elf))
		return g_strdup_printf(
			"%s: no usable debug information (%s); build it again with -g",
			finder->dwarf_path, finder->debug.dwarf ? "no units" : cause);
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
	g_autoptr(GArray) split_files = NULL;
	const char *dwz_name;
	struct image_id id;
	Dwarf_CU *unit;

	if (!debug->dwarf)
		return explain_absence(finder);
	/* Left alone, libdw would go on to open a dwz file without checking its id. */
	dwz_name = dwz_link(debug->dwarf, &id);
	if (dwz_name && !finder->has_dwz_file)
		return g_strdup_printf("%s: its dwz file %s is missing or of another build; say "
				       "where it is with --search-dir",
				       finder->dwarf_path, dwz_name);
	if (dwarf_get_units(debug->dwarf, NULL, &unit, NULL, NULL, NULL, NULL))
		return explain_absence(finder);

	split_files = image_debug_split_files(debug);
	for (size_t i = 0; i < split_files->len; i++) {
		const char *path = g_array_index(split_files, struct split_file, i).path;

		output_guard_add(path);
		if (is_special_file(path))
			return g_strdup_printf("%s: not a regular file; build %s again", path,
					       finder->image->path);
	}
	return NULL;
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
		.store = store,
		.image = image,
		.recorded_path = g_canonicalize_filename(moved, NULL),
		.folders = search_path(search),
		.dwarf_path = realpath(image->path, NULL) ?: g_strdup(image->path),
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
	g_free(finder->recorded_path);
	g_free(finder->folders);
	g_free(finder->dwarf_path);
	g_free(finder->refused);
	g_free(finder);
}

static int compare_symbols(const void *a, const void *b)
{
	const struct image_symbol *first = a, *second = b;

	return COMPARE(first->address, second->address) ?: strcmp(first->name, second->name);
}

GArray *image_debug_symbols(struct image_debug *debug)
{
	const struct image *image = ((struct finder *)debug)->image;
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
