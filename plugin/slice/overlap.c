// SPDX-License-Identifier: GPL-2.0-only
/*
 * A PSB resets the decoder, so from a PSB on, equal bytes mean equal states, and the old run can
 * be continued by what follows those bytes in the new one. The PSB's TSC makes the match unique.
 * Without TSC a loop may match in several places; the last one never counts anything twice.
 */
#include "slice/overlap.h"

/* Enough of a PSB period to hold its PSB+. */
#define ANCHOR_MIN 64

/* Where in @next the @size bytes of @anchor end, or 0. @next may end inside them. */
static size_t match_at(const struct extent *next, size_t psb, const uint8_t *anchor, size_t size)
{
	size_t compared = MIN(size, next->size - psb);

	if (compared < MIN(size, ANCHOR_MIN) || memcmp(next->data + psb, anchor, compared) != 0)
		return 0;
	return psb + compared;
}

static size_t repeated_length(const struct extent *tail, const struct extent *next)
{
	size_t first = psb_find(next->data, next->size, 0), length = 0;

	for (size_t psb = first; psb < next->size;
	     psb = psb_find(next->data, next->size, psb + PSB_SIZE)) {
		size_t end = match_at(next, psb, tail->data, tail->size);

		length = MAX(length, end);
	}
	/* @next may begin so late that it shares only a last, short period. */
	for (size_t psb = psb_find(tail->data, tail->size, PSB_SIZE); !length && psb < tail->size;
	     psb = psb_find(tail->data, tail->size, psb + PSB_SIZE))
		length = match_at(next, first, tail->data + psb, tail->size - psb);
	return length;
}

static size_t count_padding(const struct extent *chunk)
{
	size_t count = 0;

	while (count < PADDING_MAX && count + 1 < chunk->size &&
	       !chunk->data[chunk->size - 1 - count])
		count++;
	return count;
}

bool overlap_remove(struct stream *stream, uint64_t from, struct extent *next)
{
	struct trace_chunk *last = stream_last(stream);
	size_t padding = count_padding(&last->bytes), repeated;
	uint64_t end = chunk_end(last) - padding, anchor, limit;
	struct extent tail;

	limit = end > from + ANCHOR_MIN ? end - (ANCHOR_MIN - PSB_SIZE) : end;
	anchor = from < limit ? stream_last_psb(stream, from, limit) : limit;
	if (anchor == limit)
		anchor = stream_first_psb(stream, from, end);
	if (anchor == end)
		return false;

	tail = stream_bytes(stream, anchor, end);
	repeated = repeated_length(&tail, next);
	g_bytes_unref(tail.owner);
	evictor_add(stream->evictor, next);
	if (!repeated)
		return false;
	if (repeated < next->size)
		last->bytes.size -= padding;
	extent_drop_front(next, repeated);
	return true;
}
