// SPDX-License-Identifier: GPL-2.0-only
#include "slice/queue.h"

void slice_free(struct slice *slice)
{
	g_bytes_unref(slice->owner);
	g_free(slice->marks);
	g_free(slice);
}

GPtrArray *slice_raw(GBytes *trace, struct loss *loss)
{
	GPtrArray *slices = g_ptr_array_new();
	struct queue *queue = queue_new((struct trace_source){ .cpu = -1, .tid = 0 }, NULL);
	struct trace_chunk chunk = { .bytes.owner = g_bytes_ref(trace) };
	struct slice *slice;

	chunk.bytes.data = g_bytes_get_data(trace, &chunk.bytes.size);
	queue_add_chunk(queue, &chunk, loss);
	queue_finish(queue, UINT64_MAX);
	while ((slice = queue_next_slice(queue, loss))) {
		slice->index = slices->len;
		g_ptr_array_add(slices, slice);
	}
	queue_free(queue);
	return slices;
}
