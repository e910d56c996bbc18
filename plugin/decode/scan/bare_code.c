// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/bare_code.h"

#include "base/array.h"
#include "base/util.h"

/* How far a direct branch goes. */
#define BRANCH_REACH (UINT64_C(1) << 31)
/* The holes in an image take up locations too, of which there are 4 GiB. */
#define MOST_SPANNED (UINT64_C(3) << 30)

struct piece {
	struct code_segment segment;
	const struct image *image;
};

static uint64_t end_of(const struct code_segment *segment)
{
	return segment->address + segment->size;
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return COMPARE(a->image->is_64_bit, b->image->is_64_bit)
		       ?: COMPARE(a->segment.address, b->segment.address);
}

static GArray *sorted_pieces(const struct raw_target *raw)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));

	for (const struct placed_image *placed = raw->images;
	     placed && placed < raw->images + raw->image_count; placed++) {
		for (size_t i = 0; i < placed->image->segment_count; i++) {
			struct piece piece = { placed->image->segments[i], placed->image };

			piece.segment.file_offset = piece.segment.address += placed->bias;
			g_array_append_val(pieces, piece);
		}
	}
	g_array_sort(pieces, compare_pieces);
	return pieces;
}

/* The end of the group that begins with @first, in which no hole is wider than @reach. */
static const struct piece *group_end(const struct piece *first, const struct piece *end,
				     uint64_t reach)
{
	const struct piece *next = first + 1;

	while (next < end && next->image->is_64_bit == first->image->is_64_bit &&
	       next->segment.address - end_of(&next[-1].segment) <= reach)
		next++;
	return next;
}

static uint64_t spanned(const struct piece *first, const struct piece *end, uint64_t reach)
{
	uint64_t total = 0;

	for (const struct piece *next; first < end; first = next) {
		next = group_end(first, end, reach);
		total = saturating_add(total, end_of(&next[-1].segment) - first->segment.address);
	}
	return total;
}

/* Pieces that touch are copied into one segment, so that an instruction can straddle them. */
static struct image *join(const struct piece *first, const struct piece *end)
{
	g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(struct code_segment));
	struct image *image = g_new0(struct image, 1);
	GByteArray *copies = g_byte_array_new();
	const uint8_t *copy;

	image->path = first->image->path;
	image->is_64_bit = first->image->is_64_bit;
	for (const struct piece *next; first < end; first = next) {
		struct code_segment segment = first->segment;

		next = group_end(first, end, 0);
		segment.size = end_of(&next[-1].segment) - segment.address;
		if (next > first + 1)
			segment.bytes = NULL;
		for (; !segment.bytes && first < next; first++)
			g_byte_array_append(copies, first->segment.bytes, first->segment.size);
		g_array_append_val(segments, segment);
	}
	image->contents = g_byte_array_free_to_bytes(copies);
	copy = g_bytes_get_data(image->contents, NULL);
	FOR_EACH(struct code_segment, segment, segments) {
		if (!segment->bytes) {
			segment->bytes = copy;
			copy += segment->size;
		}
	}
	image->segments = g_array_steal(segments, &image->segment_count);
	return image;
}

static void free_joined(void *pointer)
{
	struct image *image = pointer;

	g_bytes_unref(image->contents);
	g_free(image->segments);
	g_free(image);
}

GPtrArray *bare_code_join(const struct raw_target *raw)
{
	g_autoptr(GArray) pieces = sorted_pieces(raw);
	GPtrArray *images = g_ptr_array_new_with_free_func(free_joined);
	const struct piece *first = (const struct piece *)pieces->data, *end;
	uint64_t reach = BRANCH_REACH;

	if (!pieces->len)
		return images;
	end = first + pieces->len;
	while (reach && spanned(first, end, reach) > MOST_SPANNED)
		reach /= 2;
	for (const struct piece *next; first < end; first = next) {
		next = group_end(first, end, reach);
		g_ptr_array_add(images, join(first, next));
	}
	return images;
}
