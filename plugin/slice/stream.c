// SPDX-License-Identifier: GPL-2.0-only
#include "slice/stream.h"

#include "base/util.h"

/* A long search lets its pages go in these steps. */
#define SEARCH_STEP ((size_t)4 << 20)
#define FIRST_WINDOW ((uint64_t)32 << 10)
/* A PSB and the two bytes that tell whether its pattern goes on. */
#define PSB_CONTEXT (PSB_SIZE + 2)

static struct trace_chunk *chunk_at(const struct stream *stream, guint index)
{
	return &g_array_index(stream->chunks, struct trace_chunk, index);
}

void stream_init(struct stream *stream, struct evictor *evictor)
{
	*stream = (struct stream){ g_array_new(FALSE, FALSE, sizeof(struct trace_chunk)), 0,
				   evictor };
}

void stream_clear(struct stream *stream)
{
	for (guint i = stream->first; i < stream->chunks->len; i++)
		g_bytes_unref(chunk_at(stream, i)->bytes.owner);
	g_array_unref(stream->chunks);
}

void stream_append(struct stream *stream, const struct trace_chunk *chunk)
{
	if (chunk->bytes.size)
		g_array_append_vals(stream->chunks, chunk, 1);
	else
		g_bytes_unref(chunk->bytes.owner);
}

struct trace_chunk *stream_last(const struct stream *stream)
{
	return stream->chunks->len ? chunk_at(stream, stream->chunks->len - 1) : NULL;
}

const struct trace_chunk *stream_chunk(const struct stream *stream, uint64_t offset)
{
	size_t low = PARTITION_POINT(i, stream->chunks->len,
				     i < stream->first || chunk_end(chunk_at(stream, i)) <= offset);

	return low < stream->chunks->len ? chunk_at(stream, low) : NULL;
}

void stream_drop(struct stream *stream, uint64_t offset)
{
	while (stream->first + 1 < stream->chunks->len &&
	       chunk_end(chunk_at(stream, stream->first)) <= offset)
		g_bytes_unref(chunk_at(stream, stream->first++)->bytes.owner);
	if (stream->first > stream->chunks->len / 2) {
		g_array_remove_range(stream->chunks, 0, stream->first);
		stream->first = 0;
	}
}

/* As much of the range as lies in its first chunk. Takes no reference. */
static struct extent first_part(const struct stream *stream, uint64_t from, uint64_t to)
{
	const struct trace_chunk *chunk = stream_chunk(stream, from);
	struct extent part = chunk->bytes;

	extent_drop_front(&part, from - chunk->offset);
	part.size = MIN(part.size, to - from);
	return part;
}

void stream_copy(const struct stream *stream, uint64_t from, uint64_t to, uint8_t *out)
{
	while (from < to) {
		struct extent part = first_part(stream, from, to);

		out = mempcpy(out, part.data, part.size);
		from += part.size;
	}
}

void stream_evict(const struct stream *stream, uint64_t from, uint64_t to)
{
	while (from < to) {
		struct extent part = first_part(stream, from, to);

		evictor_add(stream->evictor, &part);
		from += part.size;
	}
}

struct extent stream_bytes(const struct stream *stream, uint64_t from, uint64_t to)
{
	struct extent part = first_part(stream, from, to);
	uint8_t *copy;

	stream_evict(stream, from, to);
	if (part.size == to - from) {
		g_bytes_ref(part.owner);
		return part;
	}
	copy = g_malloc(to - from);
	stream_copy(stream, from, to, copy);
	return (struct extent){ copy, to - from, g_bytes_new_take(copy, to - from), false };
}

uint64_t stream_first_psb(const struct stream *stream, uint64_t from, uint64_t to)
{
	while (from + PSB_SIZE <= to) {
		struct extent part = first_part(stream, from, MIN(to, from + SEARCH_STEP));
		uint8_t seam[4 * PSB_SIZE];
		size_t hit;

		if (part.size < sizeof(seam)) {
			part = (struct extent){ .data = seam,
						.size = MIN(sizeof(seam), to - from) };
			stream_copy(stream, from, from + part.size, seam);
		}
		hit = psb_find(part.data, part.size, 0);
		if (hit + PSB_CONTEXT <= part.size || from + part.size == to)
			return from + hit;
		if (part.size == SEARCH_STEP)
			stream_evict(stream, from, from + part.size);
		from += part.size - (PSB_CONTEXT - 1);
	}
	return to;
}

uint64_t stream_last_psb(const struct stream *stream, uint64_t from, uint64_t to)
{
	uint64_t last = to;

	for (uint64_t window = FIRST_WINDOW, start = to; last == to && start > from; window *= 4) {
		start = to - MIN(window, to - from);
		for (uint64_t psb = stream_first_psb(stream, start, to); psb < to;
		     psb = stream_first_psb(stream, psb + PSB_SIZE, to))
			last = psb;
	}
	return last;
}
