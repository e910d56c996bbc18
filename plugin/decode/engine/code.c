// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/code.h"

#include "counts/counts.h"

#include <string.h>

/* Regions start on granules, so that one table look-up finds the region of a location. */
#define GRANULE_BITS 16
#define GRANULES (1u << (32 - GRANULE_BITS))

struct code_space {
	GMutex lock;
	GHashTable *regions; /* by image */
	uint32_t granules_used;
	const struct code_region *by_granule[GRANULES];
};

static void free_region(void *pointer)
{
	struct code_region *region = pointer;

	if (region->watched)
		g_array_unref(region->watched);
	g_free(region->shapes);
	g_free(region);
}

struct code_space *code_space_new(void)
{
	struct code_space *space = g_new0(struct code_space, 1);

	g_mutex_init(&space->lock);
	space->regions = g_hash_table_new_full(NULL, NULL, NULL, free_region);
	space->granules_used = 1; /* keeps NOWHERE free */
	return space;
}

void code_space_free(struct code_space *space)
{
	g_hash_table_unref(space->regions);
	g_mutex_clear(&space->lock);
	g_free(space);
}

const struct code_region *code_space_add(struct code_space *space, const struct image *image,
					 GArray *watched, GError **error)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&space->lock);
	g_autoptr(GArray) owned = watched;
	struct code_region *region = g_hash_table_lookup(space->regions, image);
	uint64_t start = 0, size = 0, granules;

	if (region)
		return region;
	if (image->segment_count) {
		const struct code_segment *last = &image->segments[image->segment_count - 1];

		start = image->segments[0].address;
		size = last->address + last->size - start;
	}
	granules = (size >> GRANULE_BITS) + 1;
	if (granules > GRANULES - space->granules_used) {
		fail(error, ERROR_LIMIT,
		     "%s: the images that ran span over 4 GiB of code; decode fewer at a time with --pid or --comm",
		     image->path);
		return NULL;
	}

	region = g_new(struct code_region, 1);
	*region = (struct code_region){
		.image = image,
		.base = space->granules_used << GRANULE_BITS,
		.size = size,
		.address = start,
		.watched = g_steal_pointer(&owned),
		.shapes = g_malloc0(size + 1),
	};
	while (granules--)
		space->by_granule[space->granules_used++] = region;
	g_hash_table_insert(space->regions, (void *)image, region);
	return region;
}

const struct code_region *code_space_region(const struct code_space *space, location_t location)
{
	return space->by_granule[location >> GRANULE_BITS];
}

bool code_region_is_watched(const struct code_region *region, location_t location)
{
	uint64_t address = code_region_address(region, location);

	for (size_t i = 0; region->watched && i < region->watched->len; i++) {
		const struct address_range *range =
			&g_array_index(region->watched, struct address_range, i);

		if (address >= range->start && address < range->end)
			return true;
	}
	return !region->watched;
}

static bool decode_at(const struct code_region *region, location_t location,
		      struct instruction *instruction)
{
	size_t size;
	const uint8_t *code =
		image_code_at(region->image, code_region_address(region, location), &size);

	return code && instruction_decode(code, size, region->image->is_64_bit, instruction);
}

uint8_t code_region_decode_shape(const struct code_region *region, location_t location)
{
	struct instruction instruction;
	uint8_t shape;

	if (!decode_at(region, location, &instruction))
		return 0;
	shape = instruction.kind << 4 | instruction.size;
	/* Threads that race here store the same byte. */
	__atomic_store_n(&region->shapes[location - region->base], shape, __ATOMIC_RELAXED);
	return shape;
}

/* A branch without prefixes ends in its displacement, which spares decoding it again. */
static bool read_displacement(const struct code_region *region, location_t location,
			      struct instruction *instruction)
{
	size_t available;
	const uint8_t *code =
		image_code_at(region->image, code_region_address(region, location), &available);

	instruction->size = shape_size(code_region_shape(region, location));
	if (instruction->size == 2) {
		instruction->displacement = code[1] - (code[1] & 0x80) * 2;
		return true;
	}
	if (instruction->size < 5 || (code[0] != 0x0f && (code[0] & 0xfe) != 0xe8))
		return decode_at(region, location, instruction);
	memcpy(&instruction->displacement, code + instruction->size - 4, 4);
	return true;
}

location_t code_region_target(const struct code_region *region, location_t location)
{
	struct instruction instruction;

	if (!read_displacement(region, location, &instruction))
		return NOWHERE;
	return code_region_step(region, location,
				(int64_t)instruction.size + instruction.displacement);
}

location_t code_space_run_straight(const struct code_space *space, location_t from, location_t stop)
{
	const struct code_region *region = code_space_region(space, from);

	while (from != stop) {
		uint8_t shape = code_region_shape(region, from);

		if (!shape)
			return NOWHERE;
		if (shape_kind(shape) != INSTRUCTION_PLAIN)
			break;
		from += shape_size(shape);
	}
	return from;
}
