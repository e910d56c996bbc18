/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_STREAM_H
#define PTCOV_SLICE_STREAM_H

#include "perfdata/reader.h"
#include "pt/packet.h"
#include "slice/slice.h"

/* perf pads each chunk with zeros to a multiple of 8 bytes. */
#define PADDING_MAX 7

/* The chunks of one buffer that are not yet cut, addressed by their offsets, which go up. */
struct stream {
	GArray *chunks;		 /* struct trace_chunk; none is empty */
	guint first;		 /* those before it are dropped */
	struct evictor *evictor; /* borrowed; may be NULL if no chunk is mapped */
};

void stream_init(struct stream *stream, struct evictor *evictor);
void stream_clear(struct stream *stream);

static inline uint64_t chunk_end(const struct trace_chunk *chunk)
{
	return chunk->offset + chunk->bytes.size;
}

/* Takes over @chunk. */
void stream_append(struct stream *stream, const struct trace_chunk *chunk);

/* NULL if there is none. */
struct trace_chunk *stream_last(const struct stream *stream);

/* The first chunk that ends after @offset, or NULL. */
const struct trace_chunk *stream_chunk(const struct stream *stream, uint64_t offset);

/* Frees the chunks that end by @offset, but never the last. */
void stream_drop(struct stream *stream, uint64_t offset);

/* In the rest, the bytes from @from up to @to must be there without a hole. */

void stream_copy(const struct stream *stream, uint64_t from, uint64_t to, uint8_t *out);

/* The bytes in place if they lie in one chunk, or else a copy. */
struct extent stream_bytes(const struct stream *stream, uint64_t from, uint64_t to);

/* Passes the range to the evictor. stream_bytes() does so by itself. */
void stream_evict(const struct stream *stream, uint64_t from, uint64_t to);

/* The first or the last PSB that lies wholly in the range, or @to. */
uint64_t stream_first_psb(const struct stream *stream, uint64_t from, uint64_t to);
uint64_t stream_last_psb(const struct stream *stream, uint64_t from, uint64_t to);

#endif /* PTCOV_SLICE_STREAM_H */
