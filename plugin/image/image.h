/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_IMAGE_H
#define PTCOV_IMAGE_IMAGE_H

#include "base/build_id.h"
#include "base/error.h"
#include "base/util.h"

#include <stdint.h>

/* What an image is, wherever it lies: its build id or, without one, a digest of its code. */
struct image_id {
	struct build_id value;
	bool is_digest;
};

/* The file bytes of one executable PT_LOAD. */
struct code_segment {
	uint64_t address; /* ELF virtual address */
	uint64_t file_offset;
	uint64_t size;
	const uint8_t *bytes;
};

/* An x86 ELF file, or bare code. These fields never change, and are safe from any thread. */
struct image {
	char *path; /* where it was found */
	struct image_id id;
	bool is_64_bit;		       /* the instruction set, not the ELF class */
	bool is_program;	       /* an executable, and not a library */
	uint64_t entry;		       /* e_entry, or 0 */
	uint64_t init, fini;	       /* DT_INIT and DT_FINI, or 0 */
	struct code_segment *segments; /* by address, without overlap */
	size_t segment_count;
	GBytes *contents; /* the whole file */
};

struct image *image_open(const char *path, GError **error);
/* An ELF file in memory. Takes a reference to @contents. */
struct image *image_from_elf(const char *name, GBytes *contents, GError **error);
/* The vdso of the running kernel. */
struct image *image_open_vdso(GError **error);
/* Bare code that is loaded at @address. Takes a reference to @code. */
struct image *image_from_code(const char *name, GBytes *code, uint64_t address, bool is_64_bit);
void image_free(struct image *image);
DEFINE_AUTO(image, image_free)

/* The code from @address to the end of its segment, or NULL. */
const uint8_t *image_code_at(const struct image *image, uint64_t address, size_t *size);

/* Finds the address of the code at @file_offset. */
bool image_address_of(const struct image *image, uint64_t file_offset, uint64_t *address);

int image_id_compare(const struct image_id *a, const struct image_id *b);
#endif /* PTCOV_IMAGE_IMAGE_H */
