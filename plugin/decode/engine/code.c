// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/code.h"

#include "counts/counts.h"

#include <string.h>

static void free_region(void *pointer)
{
	struct code_region *region = pointer;

	if (region->watched)
		g_array_unref(region->watched);

	g_free(region);
}

struct code_space *code_space_new(void)
{
	struct code_space *space = g_new0(struct code_space, 1);

	g_mutex_init(&space->lock);
	space->regions = g_hash_table_new_full(NULL, NULL, NULL, free_region);
	space->granules_used = FIRST_LOCATION >> GRANULE_BITS;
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
	if (granules > G_N_ELEMENTS(space->by_granule) - space->granules_used) {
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

	};
	while (granules--)
		space->by_granule[space->granules_used++] = region;
	g_hash_table_insert(space->regions, (void *)image, region);
	return region;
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

location_t code_region_target(const struct code_region *region, location_t location)
{
	struct straight_line line;

	if (!code_region_line(region, location, 1, &line))
		return NOWHERE;
	return code_region_step(region, location, (int64_t)line.size + line.last.displacement);
}

location_t code_region_next_branch(const struct code_region *region, location_t from,
				   struct instruction *branch)
{
	struct straight_line line;

	while (code_region_line(region, from, SIZE_MAX, &line)) {
		from += line.size;
		if (line.last.kind != INSTRUCTION_PLAIN) {
			*branch = line.last;
			return from - branch->size;
		}
	}
	return NOWHERE;
}

bool code_region_falls_to(const struct code_region *region, location_t from, location_t to)
{
	struct straight_line line;

	while (from < to && code_region_line(region, from, to - from, &line) &&
	       line.last.kind == INSTRUCTION_PLAIN)
		from += line.size;
	return from == to;
}
