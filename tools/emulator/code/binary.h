/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_CODE_BINARY_H
#define PTCOV_EMULATOR_CODE_BINARY_H

#include "base/build_id.h"
#include "base/error.h"
#include "base/util.h"

#include <gelf.h>

/* An ELF file that the program mapped. */
struct binary {
	char *path; /* as recorded */
	GBytes *content;
	Elf *elf;
	bool is_64_bit;
	struct build_id build_id;
	GArray *segments; /* GElf_Phdr, of type PT_LOAD */
};

/* Both return NULL unless the content is ELF. binary_new() takes over @content. */
struct binary *binary_new(const char *path, GBytes *content);
struct binary *binary_open(const char *path, const char *source);
void binary_free(struct binary *binary);
DEFINE_AUTO(binary, binary_free)

/* Turns a file offset into an ELF address. Fails outside executable segments. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);

bool binary_find_symbol(const struct binary *binary, const char *name, uint64_t *offset,
			uint64_t *size);

/* Puts a vdso where perf and decoders look for it, in ~/.debug. Failure is harmless. */
void binary_cache_vdso(const struct binary *binary);

#endif /* PTCOV_EMULATOR_CODE_BINARY_H */
