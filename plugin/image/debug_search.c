// SPDX-License-Identifier: GPL-2.0-only
#include "image/debug_search.h"

#include "base/array.h"
#include "base/file.h"
#include "image/elf_sections.h"
#include "image/identity.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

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

/* A new array of the places that @link names right next to @file. */
static GPtrArray *paths_near(const char *file, const struct debug_link *link)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *name = g_strdup(link->name) ?: g_strconcat(basename(file), ".debug", NULL);
	g_autofree char *hidden = g_build_filename(".debug", name, NULL);

	g_ptr_array_add(paths, file_path_beside(file, name));
	g_ptr_array_add(paths, file_path_beside(file, hidden));
	return paths;
}

/* For /usr/bin/app, a debug folder may hold usr/bin/app.debug, bin/app.debug or app.debug. */
static char *find_by_name(const struct image_debug *debug, const char *file,
			  const struct debug_link *link, char **refused)
{
	g_autoptr(GPtrArray) folders = debug_folders(debug);
	GPtrArray *paths = paths_near(file, link);
	const char *beside = paths->pdata[0];

	FOR_EACH_POINTER(const char, path, paths)
		if (!*refused && !access(path, F_OK))
			*refused = g_strdup(path);
	FOR_EACH_POINTER(const char, folder, folders)
		for (const char *tail = strchr(beside, '/'); tail; tail = strchr(tail + 1, '/'))
			g_ptr_array_add(paths, g_build_filename(folder, tail, NULL));
	return first_fit(paths, link);
}

/* libdw asks the servers in DEBUGINFOD_URLS, but does not verify what they send. */
static char *ask_debuginfod(const struct image_debug *debug, const struct debug_link *link,
			    char **refused)
{
	g_autoptr(GPtrArray) near = paths_near(debug->dwarf_path, link);
	g_autofree char *name = NULL, *by_fd = NULL, *path = NULL;
	int fd;

	if (link->id.is_digest)
		return NULL;
	/* libdw would wait for ever on a FIFO there. */
	FOR_EACH_POINTER(const char, tried, near)
		if (file_is_special(tried))
			return NULL;
	errno = 0;
	fd = dwfl_standard_find_debuginfo(debug->module, NULL, NULL, 0, debug->dwarf_path,
					  link->name, link->crc, &name);
	if (fd < 0)
		return NULL;
	by_fd = file_path_of_fd(fd);
	path = g_file_read_link(by_fd, NULL);
	close(fd);
	if (!path || fits(path, link))
		return g_steal_pointer(&path);
	g_free(*refused);
	*refused = g_steal_pointer(&path);
	return NULL;
}

char *debug_search_debug_file(struct image_debug *debug, const struct debug_link *link,
			      char **refused)
{
	return find_by_id(debug, link) ?: find_by_name(debug, debug->dwarf_path, link, refused) ?: find_by_name(debug, debug->recorded_path, link, refused) ?: ask_debuginfod(debug, link, refused);
}

char *debug_search_dwz_file(struct image_debug *debug, const struct debug_link *link,
			    char **refused)
{
	const char *symfs = image_store_search(debug->store)->symfs;
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_add(paths, file_path_beside(debug->dwarf_path, link->name));
	g_ptr_array_add(paths, g_build_filename(symfs ?: "/", link->name, NULL));
	return first_fit(paths, link) ?: find_by_id(debug, link) ?: ask_debuginfod(debug, link, refused);
}
