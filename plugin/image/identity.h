/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_IDENTITY_H
#define PTCOV_IMAGE_IDENTITY_H

#include "image/image.h"

#include <libelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Borrows @contents. Returns NULL unless they are a little-endian ELF file. */
Elf *identity_open_elf(GBytes *contents);

/* Whether @elf is an executable or a shared object. */
bool identity_is_loadable(Elf *elf);

/* Returns false if @elf has no build id. */
bool identity_build_id(Elf *elf, struct image_id *id);
void identity_of_elf(Elf *elf, struct image_id *id);
void identity_of_code(const struct code_segment *code, struct image_id *id);

bool identity_matches(Elf *elf, const struct image_id *wanted);

/* Hashing and equality of struct image_id that ignore the zeros with which perf pads an id. */
guint identity_hash(gconstpointer id);
gboolean identity_equal(gconstpointer a, gconstpointer b);

#endif /* PTCOV_IMAGE_IDENTITY_H */
