/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_CODE_H
#define PTCOV_DECODE_ENGINE_CODE_H

#include "image/image.h"
#include "x86/instruction.h"

/*
 * A location names a byte of code in 32 bits, whichever process maps it and wherever. The engines
 * see nothing else, so all that they learn about an image serves every mapping of it.
 */
typedef uint32_t location_t;

#define NOWHERE ((location_t)0)

/* The locations of one image: they run parallel to its addresses. */
struct code_region {
	const struct image *image;
	location_t base;
	uint32_t size;
	uint64_t address; /* the ELF address of @base */
	GArray *watched;  /* struct address_range that filters let through; NULL for all */
	uint8_t *shapes;  /* for each byte, the instruction there once any thread has decoded it */
};

/* Safe from many threads. */
struct code_space;

struct code_space *code_space_new(void);
void code_space_free(struct code_space *space);

/* Finds or adds the region of @image. Takes @watched, which may be NULL. */
const struct code_region *code_space_add(struct code_space *space, const struct image *image,
					 GArray *watched, GError **error);

/* @location must lie in a region. */
const struct code_region *code_space_region(const struct code_space *space, location_t location);

static inline uint64_t code_region_address(const struct code_region *region, location_t location)
{
	return region->address + (location - region->base);
}

/* The location @distance bytes after @location, or NOWHERE if that leaves the region. */
static inline location_t code_region_step(const struct code_region *region, location_t location,
					  int64_t distance)
{
	uint64_t offset = (uint64_t)(location - region->base) + distance;

	return offset < region->size ? region->base + offset : NOWHERE;
}

bool code_region_is_watched(const struct code_region *region, location_t location);

/* An instruction's size, 0 if there is no valid one, and its kind, in one byte. */
uint8_t code_region_decode_shape(const struct code_region *region, location_t location);

static inline uint8_t code_region_shape(const struct code_region *region, location_t location)
{
	return __atomic_load_n(&region->shapes[location - region->base], __ATOMIC_RELAXED)
		       ?: code_region_decode_shape(region, location);
}

static inline unsigned int shape_size(uint8_t shape)
{
	return shape & 15;
}

static inline enum instruction_kind shape_kind(uint8_t shape)
{
	return shape >> 4;
}

/* Where the direct branch at @location leads, or NOWHERE if that is outside the image. */
location_t code_region_target(const struct code_region *region, location_t location);

/* Follows straight-line code from @from, and returns @stop, the next branch, or NOWHERE. */
location_t code_space_run_straight(const struct code_space *space, location_t from,
				   location_t stop);

#endif /* PTCOV_DECODE_ENGINE_CODE_H */
