// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include "decode/edges/edges.h"

#include <inttypes.h>

#define SAME_PLACE(member)                                                                         \
	(offsetof(struct ptcov_edge, member) == offsetof(struct edge_count, member))

/* The decoder's edges go to the caller without a copy. */
G_STATIC_ASSERT(sizeof(struct ptcov_edge) == sizeof(struct edge_count) && SAME_PLACE(from) &&
		SAME_PLACE(to) && SAME_PLACE(count));

struct ptcov_edge_decoder {
	struct edge_decoder *inner;
	struct raw_target target; /* with a copy of the list of images */
};

static bool check_arguments(const struct ptcov_target *target, const struct ptcov_range *ranges,
			    size_t range_count, GError **error)
{
	for (size_t i = 0; i < range_count; i++)
		if (ranges[i].end <= ranges[i].start)
			return fail(error, ERROR_USAGE,
				    "the range from 0x%" PRIx64 " to 0x%" PRIx64 " is empty",
				    ranges[i].start, ranges[i].end);
	return target->raw.image_count ||
	       fail(error, ERROR_USAGE, "the target has no code; add an ELF file or code first");
}

struct ptcov_edge_decoder *ptcov_edge_decoder_new(const struct ptcov_target *target,
						  const struct ptcov_range *ranges,
						  size_t range_count, struct ptcov_error **error)
{
	g_autofree struct address_range *watched = g_new(struct address_range, range_count);
	struct ptcov_edge_decoder *decoder = g_new0(struct ptcov_edge_decoder, 1);
	GError *cause = NULL;

	for (size_t i = 0; i < range_count; i++)
		watched[i] = (struct address_range){ ranges[i].start, ranges[i].end };
	decoder->target = target->raw;
	decoder->target.images = g_memdup2(target->raw.images,
					   target->raw.image_count * sizeof(struct placed_image));
	if (check_arguments(target, ranges, range_count, &cause))
		decoder->inner = edge_decoder_new(&decoder->target, watched, range_count, &cause);
	if (api_result(cause, error))
		g_clear_pointer(&decoder, ptcov_edge_decoder_free);
	return decoder;
}

void ptcov_edge_decoder_free(struct ptcov_edge_decoder *decoder)
{
	if (!decoder)
		return;
	g_clear_pointer(&decoder->inner, edge_decoder_free);
	g_free((void *)decoder->target.images);
	g_free(decoder);
}

uint64_t ptcov_edge_decoder_run(struct ptcov_edge_decoder *decoder, const void *trace, size_t size)
{
	struct loss loss = { 0 };
	uint64_t events = 0;

	edge_decoder_run(decoder->inner, trace, size, &loss);
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
		events += loss.by_cause[cause].events;
	return events;
}

const struct ptcov_edge *ptcov_edge_decoder_edges(struct ptcov_edge_decoder *decoder, size_t *count)
{
	return (const struct ptcov_edge *)edge_decoder_edges(decoder->inner, count);
}

int ptcov_edge_decoder_fill_map(struct ptcov_edge_decoder *decoder, uint8_t *map, size_t size,
				struct ptcov_error **error)
{
	GError *cause = NULL;

	if (__builtin_popcountl(size) == 1)
		edge_decoder_fill_map(decoder->inner, map, size);
	else
		fail(&cause, ERROR_USAGE, "the map's size, %zu, is not a power of two", size);
	return api_result(cause, error);
}

void ptcov_edge_decoder_reset(struct ptcov_edge_decoder *decoder)
{
	edge_decoder_reset(decoder->inner);
}
