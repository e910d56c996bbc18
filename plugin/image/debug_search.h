/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DEBUG_SEARCH_H
#define PTCOV_IMAGE_DEBUG_SEARCH_H

#include "image/debug.h"

/*
 * Finds the files that an image's DWARF was moved to: its separate debug file, and the file in
 * which dwz put what several binaries share. Only a file of the very same build is returned. We
 * look where gdb and libdw do, but not through libdw, which would go on to read the file without
 * decompress.h.
 */
struct debug_link {
	const char *name; /* from .gnu_debuglink or .gnu_debugaltlink; may be NULL */
	uint32_t crc;	  /* of a debug file; it counts only if the image has no build id */
	struct image_id id;
};

/*
 * These return a path for g_free(), or NULL. *@refused, if it is still NULL, gets the path of a
 * file that was in the right place but is of another build.
 */
char *debug_search_debug_file(struct image_debug *debug, const struct debug_link *link,
			      char **refused);
char *debug_search_dwz_file(struct image_debug *debug, const struct debug_link *link,
			    char **refused);

bool elf_has_dwarf(Elf *elf);

#endif /* PTCOV_IMAGE_DEBUG_SEARCH_H */
