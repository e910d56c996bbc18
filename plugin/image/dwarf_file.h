/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_DWARF_FILE_H
#define PTCOV_IMAGE_DWARF_FILE_H

#include "base/error.h"
#include "base/util.h"

#include <elfutils/libdw.h>

/*
 * An ELF file that is opened for libdw, with its debug sections already decompressed. Left to
 * itself, libdw would inflate every section anew for each thread, needed or not, and before
 * elfutils 0.189 it cannot read zstd.
 */
struct dwarf_file {
	Elf *elf;
	Dwarf *dwarf;	     /* NULL until dwarf_file_begin() */
	GPtrArray *sections; /* the decompressed bytes of each, by its index; or NULL */
};

/* Keeps the sections of the last few files, for all threads to share. */
struct decompressor;

struct decompressor *decompressor_new(void);
void decompressor_free(struct decompressor *decompressor);
DEFINE_AUTO(decompressor, decompressor_free)

/* Safe from many threads. */
struct dwarf_file *dwarf_file_open(const char *path, struct decompressor *decompressor,
				   GError **error);
void dwarf_file_close(struct dwarf_file *file);

/* Has the decompressed sections of @file freed as soon as nobody has that file open. */
void decompressor_forget(struct decompressor *decompressor, const struct dwarf_file *file);

/* Hands the sections to libdw, once. Returns NULL if they hold no DWARF. */
Dwarf *dwarf_file_begin(struct dwarf_file *file);

#endif /* PTCOV_IMAGE_DWARF_FILE_H */
