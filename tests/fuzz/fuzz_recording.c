// SPDX-License-Identifier: GPL-2.0-only
#include "slice/slicer.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_slice(const struct timeline *timeline, const struct slice *slice)
{
	size_t count;
	const struct timeslice *timeslices =
		slice->cpu < 0
			? timeline_thread_timeslices(timeline, slice->tid, 0, TIME_END, &count)
			: timeline_cpu_timeslices(timeline, slice->cpu, 0, TIME_END, &count);
	struct mapping found[4];

	g_assert(slice->size && slice->lookahead <= SLICE_LOOKAHEAD);
	g_free(g_memdup2(slice->data, slice->size + slice->lookahead));
	for (size_t i = 0; i < MIN(count, 100); i++) {
		g_assert(timeslices[i].from <= timeslices[i].to);
		if (address_space_find(timeslices[i].space, 0x401000, timeslices[i].from,
				       timeslices[i].to, found, G_N_ELEMENTS(found)))
			g_assert(found->start <= 0x401000 && 0x401000 < found->end);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", 0);
	ssize_t written = write(fd, data, size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	AUTO(slicer) slicer = slicer_open(path, NULL, NULL, NULL);

	g_assert(written == (ssize_t)size);
	while (slicer && slicer_read(slicer, NULL) > 0) {
		slicer_advance(slicer);
		for (struct slice *slice; (slice = slicer_next_slice(slicer)); slice_free(slice))
			check_slice(slicer_timeline(slicer), slice);
	}
	close(fd);
	return 0;
}
