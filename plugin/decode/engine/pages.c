// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/pages.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CACHE_LINE 64
#define HUGE_PAGE ((size_t)2 << 20)
/* There may be a table for each of a thousand labels, so none may take more than twice its size. */
#define WORTH_A_HUGE_PAGE (HUGE_PAGE / 2)

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void *map_huge_pages(size_t size)
{
	char *mapped = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t skipped = -(uintptr_t)mapped % HUGE_PAGE;

	if (mapped == MAP_FAILED)
		return NULL;
	if (skipped)
		munmap(mapped, skipped);
	munmap(mapped + skipped + size, HUGE_PAGE - skipped);
	madvise(mapped + skipped, size, MADV_HUGEPAGE);
	return mapped + skipped;
}

void *pages_reserve(size_t size)
{
	void *pages = size < WORTH_A_HUGE_PAGE
			      ? aligned_alloc(CACHE_LINE, round_up(size, CACHE_LINE))
			      : map_huge_pages(round_up(size, HUGE_PAGE));

	if (!pages)
		g_error("out of memory: %zu bytes", size);
	return pages;
}

void *pages_alloc(size_t size)
{
	void *pages = pages_reserve(size);

	return size < WORTH_A_HUGE_PAGE ? memset(pages, 0, size) : pages;
}

void *pages_grow(void *pages, size_t size, size_t new_size)
{
	void *grown = pages_alloc(new_size);

	if (size < WORTH_A_HUGE_PAGE) {
		if (size)
			memcpy(grown, pages, size);
		free(pages);
		return grown;
	}
	/*
	 * The old mapping replaces all of the new one, which only found an aligned place for it.
	 * That keeps it in one piece, which older kernels need in order to move it again.
	 */
	if (mremap(pages, round_up(size, HUGE_PAGE), round_up(new_size, HUGE_PAGE),
		   MREMAP_MAYMOVE | MREMAP_FIXED, grown) != grown)
		g_error("out of memory: %zu bytes", new_size);
	return grown;
}

void pages_free(void *pages, size_t size)
{
	if (size < WORTH_A_HUGE_PAGE)
		free(pages);
	else if (pages)
		munmap(pages, round_up(size, HUGE_PAGE));
}
