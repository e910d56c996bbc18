/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_REBUILD_INSTRUMENTED_H
#define PTCOV_LLVM_REBUILD_INSTRUMENTED_H

#include "image/image.h"
#include "llvm/profile/raw.h"

/* Where a binary that LLVM instrumented keeps its counters. */
struct instrumented {
	const struct image *image;
	unsigned int version; /* of the raw profiles that it writes */
	uint64_t address;     /* of the first counter */
	size_t counter_count;
	bool has_fixed_addresses; /* it is not position-independent */
	GArray *functions;	  /* struct raw_record, whose .counters is an index */
	GHashTable *names;

	struct Elf *elf;
	GHashTable *relocated; /* the pointers to counters that only the loader fills in */
};

/* Returns NULL and sets no error if @image has no coverage mapping. Borrows @image. */
struct instrumented *instrumented_open(const struct image *image, GError **error);
void instrumented_free(struct instrumented *binary);
DEFINE_AUTO(instrumented, instrumented_free)

/* Finds the counter that holds @address. */
static inline bool instrumented_counter_at(const struct instrumented *binary, uint64_t address,
					   size_t *counter)
{
	*counter = (address - binary->address) / sizeof(uint64_t);
	return *counter < binary->counter_count;
}

/* The pointer at @address when the program starts, as an ELF virtual address, or 0. */
uint64_t instrumented_pointer_at(const struct instrumented *binary, uint64_t address);

#endif /* PTCOV_LLVM_REBUILD_INSTRUMENTED_H */
