/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The decoder for fuzzers. It takes one short bare trace after another, and keeps its caches
 * between them. What comes out is how often each edge ran, as a list that it owns or in an
 * AFL-style map.
 */
#ifndef PTCOV_DECODE_EDGES_EDGES_H
#define PTCOV_DECODE_EDGES_EDGES_H

#include "decode/engine/options.h"

/*
 * An edge is the outcome of a conditional branch, or an indirect jump or call. A decoder is for one
 * thread at a time.
 */
struct edge_decoder;

struct edge_count {
	uint64_t from, to; /* addresses as in the trace */
	uint64_t count;
};

/* Borrows the images. Counts the edges that start in one of @ranges or, without ranges, all. */
struct edge_decoder *edge_decoder_new(const struct raw_target *target,
				      const struct address_range *ranges, size_t range_count,
				      GError **error);
void edge_decoder_free(struct edge_decoder *decoder);

/* Adds the edges of @trace to those since the last reset, and what it could not count to @loss. */
void edge_decoder_run(struct edge_decoder *decoder, const uint8_t *trace, size_t size,
		      struct loss *loss);

/* The edges since the last reset, in no order. Valid until the next call on @decoder. */
const struct edge_count *edge_decoder_edges(struct edge_decoder *decoder, size_t *count);

/* Adds the edges since the last reset to an AFL-style map, saturating. @size is a power of two. */
void edge_decoder_fill_map(struct edge_decoder *decoder, uint8_t *map, size_t size);

/* Costs in proportion to the edges touched. */
void edge_decoder_reset(struct edge_decoder *decoder);

#endif /* PTCOV_DECODE_EDGES_EDGES_H */
