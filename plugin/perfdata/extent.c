// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/extent.h"

#include <sys/mman.h>

/* A page fault maps the whole aligned block around it. */
#define FAULT_AROUND ((size_t)64 << 10)
#define EVICTION_STEP ((size_t)16 << 20)

static void evict(const struct evictor *evictor, struct used_range range)
{
	size_t size;
	uint8_t *base = (uint8_t *)g_bytes_get_data(evictor->file, &size);
	size_t start = range.start - MIN(range.start, FAULT_AROUND + range.start % FAULT_AROUND);

	if (range.end)
		madvise(base + start, MIN(range.end + FAULT_AROUND, size) - start, MADV_DONTNEED);
}

void evictor_add(struct evictor *evictor, const struct extent *extent)
{
	struct used_range *recent;
	size_t start;

	if (!extent->mapped)
		return;
	if (evictor->file != extent->owner) {
		evictor_clear(evictor);
		evictor->file = g_bytes_ref(extent->owner);
	}
	recent = &evictor->recent;
	start = extent->data - (const uint8_t *)g_bytes_get_data(evictor->file, NULL);
	recent->start = recent->end ? MIN(recent->start, start) : start;
	recent->end = MAX(recent->end, start + extent->size);
	evictor->used += extent->size + FAULT_AROUND;
	if (evictor->used < EVICTION_STEP)
		return;
	/* The recent pages may be in use, or about to be. */
	evict(evictor, evictor->earlier);
	evictor->earlier = *recent;
	*recent = (struct used_range){ 0 };
	evictor->used = 0;
}

void evictor_clear(struct evictor *evictor)
{
	if (!evictor->file)
		return;
	evict(evictor, evictor->earlier);
	evict(evictor, evictor->recent);
	g_bytes_unref(evictor->file);
	*evictor = (struct evictor){ 0 };
}
