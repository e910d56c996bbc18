// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/extent.h"

#include <sys/mman.h>

/* A page fault maps the whole aligned block around it. */
#define FAULT_AROUND ((uintptr_t)64 << 10)

void evict_pages(GBytes *file, const uint8_t *data, size_t size)
{
	size_t file_size;
	uintptr_t base = (uintptr_t)g_bytes_get_data(file, &file_size);
	uintptr_t start = MAX((uintptr_t)data & -FAULT_AROUND, base);
	uintptr_t end =
		MIN(((uintptr_t)data + size + FAULT_AROUND - 1) & -FAULT_AROUND, base + file_size);

	madvise((void *)start, end - start, MADV_DONTNEED);
}
