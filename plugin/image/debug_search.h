/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DEBUG_SEARCH_H
#define PTCOV_IMAGE_DEBUG_SEARCH_H

#include "image/debug.h"

/*
 * Finds the files that an image's DWARF was moved to: its separate debug file, and the file in
 * which dwz put what several binaries share. Only a file of the very same build is returned. We
 * look where gdb and libdw do. Both functions return a path for g_free(), or NULL.
 */

/* Sets @debug->refused if a file is in the right place but is of another build. */
char *debug_search_debug_file(struct image_debug *debug);

/* @name and @id are from .gnu_debugaltlink. */
char *debug_search_dwz_file(struct image_debug *debug, const char *name, const void *id,
			    size_t id_size);

bool elf_has_dwarf(Elf *elf);

#endif /* PTCOV_IMAGE_DEBUG_SEARCH_H */
