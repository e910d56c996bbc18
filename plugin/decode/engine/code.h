/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_CODE_H
#define PTCOV_DECODE_ENGINE_CODE_H

#include "image/image.h"
#include "x86/instruction.h"

#include <string.h>

/*
 * A location names a byte of code in 32 bits, whichever process maps it and wherever. The engines
 * see nothing else, so all that they learn about an image serves every mapping of it.
 */
typedef uint32_t location_t;

#define NOWHERE ((location_t)0)

/* No code lies below this, which leaves the fast engine the lower numbers for its blocks. */
#define FIRST_LOCATION ((location_t)1 << 27)

/* Regions start on granules, so that one table look-up finds the region of a location. */
#define GRANULE_BITS 16

/* The locations of one image: they run parallel to its addresses. */
struct code_region {
	const struct image *image;
	location_t base;
	uint32_t size;
	uint64_t address; /* the ELF address of @base */
	GArray *watched;  /* struct address_range that filters let through; NULL for all */
};

/* The regions of all images that have run. It is safe to use from many threads. */
struct code_space {
	GMutex lock;
	GHashTable *regions; /* by image */
	uint32_t granules_used;
	const struct code_region *by_granule[1u << (32 - GRANULE_BITS)];
};

struct code_space *code_space_new(void);
void code_space_free(struct code_space *space);

/* Finds or adds the region of @image. Takes @watched, which may be NULL. */
const struct code_region *code_space_add(struct code_space *space, const struct image *image,
					 GArray *watched, GError **error);

/* @location must lie in a region. */
static inline const struct code_region *code_space_region(const struct code_space *space,
							  location_t location)
{
	return space->by_granule[location >> GRANULE_BITS];
}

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

/* The code from @location to the end of its segment, or NULL. */
static inline const uint8_t *code_region_bytes(const struct code_region *region,
					       location_t location, size_t *size)
{
	const struct code_segment *first = region->image->segments;
	uint32_t offset = location - region->base;

	/* Most images have only one. */
	if (G_UNLIKELY(offset >= first->size))
		return image_code_at(region->image, code_region_address(region, location), size);
	*size = first->size - offset;
	return first->bytes + offset;
}

/* As instruction_decode_line(), for the code at @location. */
static inline bool code_region_line(const struct code_region *region, location_t location,
				    size_t limit, struct straight_line *line)
{
	size_t size;
	const uint8_t *bytes = code_region_bytes(region, location, &size);

	return bytes && instruction_decode_line(bytes, size, limit, region->image->is_64_bit, line);
}

/*
 * The sizes of the instructions from some location down to and including the next branch, in four
 * bits each, the first lowest. 0 if they are not known, as when there are more than eight. Keeping
 * them saves decoding most code a second time.
 */
typedef uint32_t line_sizes_t;

static inline line_sizes_t line_sizes_of(const struct straight_line *line)
{
	uint64_t sizes;

	if (line->count > sizeof(sizes) || line->last.kind == INSTRUCTION_PLAIN)
		return 0;
	memcpy(&sizes, line->sizes, sizeof(sizes));
	sizes &= UINT64_MAX >> (64 - 8 * line->count);
	sizes = (sizes | sizes >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	sizes = (sizes | sizes >> 8) & UINT64_C(0x0000ffff0000ffff);
	return sizes | sizes >> 16;
}

bool code_region_is_watched(const struct code_region *region, location_t location);

/* Where the direct branch at @location leads, or NOWHERE if that is outside the image. */
location_t code_region_target(const struct code_region *region, location_t location);

/* Finds the first branch at or after @from. Returns NOWHERE if invalid code comes before one. */
location_t code_region_next_branch(const struct code_region *region, location_t from,
				   struct instruction *branch);

/* Whether the instructions from @from lead to the one at @to without a branch. */
bool code_region_falls_to(const struct code_region *region, location_t from, location_t to);

#endif /* PTCOV_DECODE_ENGINE_CODE_H */
