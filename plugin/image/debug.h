/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DEBUG_H
#define PTCOV_IMAGE_DEBUG_H

#include "image/store.h"

#include <elfutils/libdwfl.h>

/*
 * An image's debug information. Addresses are the image's ELF virtual addresses. libdw's handles
 * are not thread-safe, so each thread opens its own.
 */
struct image_debug {
	Elf *elf;     /* the image itself */
	Dwarf *dwarf; /* with its dwz file attached; NULL if there is none */
	/* Why @dwarf is NULL, as "FILE: cause; remedy": none found, stale or damaged. */
	char *absence;
	/* The paths of the separate debug file and the dwz file, if used. */
	GPtrArray *files;

	struct image_store *store;
	const struct image *image;
	char *recorded_path; /* under --symfs, if that is given */
	char *dwarf_path;    /* of the file that has the DWARF */
	char *separate_path; /* of the separate debug file, once that has been found */
	char *refused;	     /* a debug file that was there but is of another build */
	bool searched;	     /* for the separate debug file */
	struct dwarf_file *main_file, *dwz_file;
	Dwfl *session; /* libdwfl serves only to merge the symbol tables */
	Dwfl_Module *module;
};

struct image_symbol {
	uint64_t address; /* first, for array_rank() */
	const char *name; /* lives as long as the struct image_debug */
	uint64_t size;	  /* 0 if unknown */
	bool is_function; /* otherwise a label without a type, as assembly makes them */
	bool is_local;
};

/* Succeeds without DWARF too. Fails if @image is not a file, or no longer the same one. */
struct image_debug *image_debug_open(struct image_store *store, const struct image *image,
				     const char *recorded_path, GError **error);
/* The same for a caller that needs no DWARF. */
struct image_debug *image_debug_open_symbols(struct image_store *store, const struct image *image,
					     const char *recorded_path, GError **error);

/* Frees the DWARF, which may be most of the process's memory, and keeps the symbols. */
void image_debug_drop_dwarf(struct image_debug *debug);

void image_debug_close(struct image_debug *debug);
DEFINE_AUTO(image_debug, image_debug_close)

/*
 * A new array of struct image_symbol for the code, by address and then name. They come from
 * .symtab, here or in the debug file, or else from .dynsym and .gnu_debugdata.
 */
GArray *image_debug_symbols(struct image_debug *debug);

#endif /* PTCOV_IMAGE_DEBUG_H */
