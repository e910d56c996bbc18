// SPDX-License-Identifier: GPL-2.0-only
#include "base/pages.h"

#include <glib.h>
#include <sys/mman.h>

void *pages_alloc(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		g_error("out of memory: %zu bytes", size);
	madvise(pages, size, MADV_HUGEPAGE);
	return pages;
}

void pages_free(void *pages, size_t size)
{
	if (pages)
		munmap(pages, size);
}
