// SPDX-License-Identifier: GPL-2.0-only
#include "image/debug_search.h"

#include "base/array.h"
#include "base/file.h"
#include "image/elf_sections.h"
#include "image/identity.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_link {
	const char *name; /* from .gnu_debuglink or .gnu_debugaltlink; may be NULL */
	uint32_t crc;	  /* of a debug file; it counts only if the image has no build id */
	struct image_id id;
};

bool elf_has_dwarf(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = elf_section_name(elf, section, &header);

		if ((g_str_has_prefix(name, ".debug_") || g_str_has_prefix(name, ".zdebug_")) &&
		    header.sh_type != SHT_NOBITS && !g_str_has_suffix(name, "_gdb_scripts"))
			return true;
	}
	return false;
}

static bool fits(const char *path, const struct debug_link *link)
{
	g_autoptr(GBytes) contents = file_map(path, NULL);
	g_autoptr(Elf) elf = contents ? identity_open_elf(contents) : NULL;

	if (!elf || !elf_has_dwarf(elf))
		return false;
	return identity_matches(elf, &link->id) ||
	       (link->id.is_digest && link->name &&
		crc32_z(0, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents)) ==
			link->crc);
}

/* Takes @paths. */
static char *first_fit(GPtrArray *paths, const struct debug_link *link)
{
	char *found = NULL;

	for (size_t i = 0; i < paths->len && !found; i++)
		if (fits(paths->pdata[i], link))
			found = g_strdup(paths->pdata[i]);
	g_ptr_array_unref(paths);
	return found;
}

/* A new array of the folders that are laid out like /usr/lib/debug. */
static GPtrArray *debug_folders(const struct image_debug *debug)
{
	const struct image_search *search = image_store_search(debug->store);
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	for (char **folder = search->directories; folder && *folder; folder++)
		g_ptr_array_add(folders, g_strdup(*folder));
	if (search->symfs)
		g_ptr_array_add(folders, g_build_filename(search->symfs, SYSTEM_FOLDER, NULL));
	g_ptr_array_add(folders, g_strdup(SYSTEM_FOLDER));
	return folders;
}

static char *find_by_id(const struct image_debug *debug, const struct debug_link *link)
{
	GPtrArray *paths = image_store_debug_candidates(debug->store, &link->id);
	g_autoptr(GPtrArray) folders = debug_folders(debug);
	g_autofree char *id = build_id_text(&link->id.value);

	g_ptr_array_add(paths, g_strdup(debug->recorded_path));
	FOR_EACH_POINTER(const char, folder, folders)
		g_ptr_array_add(paths,
				g_strdup_printf("%s/.build-id/%.2s/%s.debug", folder, id, id + 2));
	return first_fit(paths, link);
}

/* For /usr/bin/app, a debug folder may hold usr/bin/app.debug, bin/app.debug or app.debug. */
static char *find_by_name(struct image_debug *debug, const char *file,
			  const struct debug_link *link)
{
	g_autofree char *name = g_strdup(link->name) ?: g_strconcat(basename(file), ".debug", NULL);
	g_autofree char *hidden = g_build_filename(".debug", name, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) folders = debug_folders(debug);
	char *beside = file_path_beside(file, name);

	g_ptr_array_add(paths, beside);
	g_ptr_array_add(paths, file_path_beside(file, hidden));
	FOR_EACH_POINTER(const char, path, paths)
		if (!debug->refused && !access(path, F_OK))
			debug->refused = g_strdup(path);
	FOR_EACH_POINTER(const char, folder, folders)
		for (const char *tail = strchr(beside, '/'); tail; tail = strchr(tail + 1, '/'))
			g_ptr_array_add(paths, g_build_filename(folder, tail, NULL));
	return first_fit(paths, link);
}

/*
 * Has libdwfl ask the servers in DEBUGINFOD_URLS for the whole build @id, and returns the path of
 * what they sent, or NULL. It does so for a module that has nothing but that id.
 */
static char *download(const void *id, size_t id_size)
{
	static char *no_folders = "";
	static const Dwfl_Callbacks callbacks = { .debuginfo_path = &no_folders };
	Dwfl *session = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_module(session, "", 0, 1);
	g_autofree char *name = NULL, *by_fd = NULL;
	char *path;
	int fd;

	dwfl_module_report_build_id(module, id, id_size, 0);
	errno = 0;
	fd = dwfl_standard_find_debuginfo(module, NULL, NULL, 0, NULL, NULL, 0, &name);
	dwfl_end(session);
	if (fd < 0)
		return NULL;
	by_fd = file_path_of_fd(fd);
	path = g_file_read_link(by_fd, NULL);
	close(fd);
	return path;
}

/* libdwfl does not verify what a server sends. */
static char *ask_debuginfod(struct image_debug *debug, const struct debug_link *link,
			    const void *id, ssize_t id_size)
{
	char *path = id_size > 0 ? download(id, id_size) : NULL;

	if (!path || fits(path, link))
		return path;
	g_free(debug->refused);
	debug->refused = path;
	return NULL;
}

char *debug_search_debug_file(struct image_debug *debug)
{
	struct debug_link link = { .id = debug->image->id };
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(debug->elf, &id);
	char *path;

	link.name = dwelf_elf_gnu_debuglink(debug->elf, &link.crc);
	path = find_by_id(debug, &link) ?: find_by_name(debug, debug->dwarf_path, &link);
	path = path ?: find_by_name(debug, debug->recorded_path, &link);
	return path ?: ask_debuginfod(debug, &link, id, id_size);
}

char *debug_search_dwz_file(struct image_debug *debug, const char *name, const void *id,
			    size_t id_size)
{
	struct debug_link link = { name, .id.value.size = MIN(id_size, BUILD_ID_MAX) };
	const char *symfs = image_store_search(debug->store)->symfs;
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	char *path;

	memcpy(link.id.value.bytes, id, link.id.value.size);
	g_ptr_array_add(paths, file_path_beside(debug->dwarf_path, name));
	g_ptr_array_add(paths, g_build_filename(symfs ?: "/", name, NULL));
	path = first_fit(paths, &link) ?: find_by_id(debug, &link);
	return path ?: ask_debuginfod(debug, &link, id, id_size);
}
