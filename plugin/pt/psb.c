// SPDX-License-Identifier: GPL-2.0-only
#include "pt/psb.h"
#include <glib.h>
#include <string.h>

#define PSB_WORD UINT64_C(0x8202820282028202)
#define PSB_WORD_SHIFTED UINT64_C(0x0282028202820282)

static bool has_pair(const uint8_t *data)
{
	return data[0] == 0x02 && data[1] == 0x82;
}

typedef uint32_t dwords __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t qwords __attribute__((vector_size(16)));

static dwords resembles_psb(dwords bytes)
{
	return (dwords)((bytes & 0x7f7f7f7f) == 0x02020202);
}

/* Passes blocks of 64 bytes in which no word can belong to a PSB. */
static size_t skip_blocks(const uint8_t *data, size_t size, size_t at)
{
	for (; at + 64 <= size; at += 64) {
		const dwords *block = (const dwords *)(data + at);
		qwords hits = (qwords)(resembles_psb(block[0]) | resembles_psb(block[1]) |
				       resembles_psb(block[2]) | resembles_psb(block[3]));

		if (hits[0] | hits[1])
			break;
	}
	return at;
}

size_t psb_find(const uint8_t *data, size_t size, size_t from)
{
	/* Wherever a PSB lies, it covers one of these words. */
	for (size_t at = skip_blocks(data, size, from); at + 8 <= size;
	     at = skip_blocks(data, size, at + 8)) {
		size_t start, end;
		uint64_t word;

		memcpy(&word, data + at, sizeof(word));
		if (G_LIKELY(word != PSB_WORD && word != PSB_WORD_SHIFTED))
			continue;
		start = end = at + (word != PSB_WORD);
		while (start >= from + 2 && has_pair(data + start - 2))
			start -= 2;
		while (end + 2 <= size && has_pair(data + end))
			end += 2;
		if (end - start >= PSB_SIZE)
			return end - PSB_SIZE;
	}
	return size;
}

size_t psb_lost_before(const uint8_t *data, size_t size)
{
	struct packet_reader reader = { .data = data, .size = size };
	size_t padding = 0;

	while (padding < size && !data[padding])
		padding++;
	for (reader.offset = padding; reader.offset < size;) {
		enum packet_type type = packet_next(&reader).type;

		if (type != PACKET_PAD && type != PACKET_MTC && type != PACKET_CYC)
			return size - padding;
	}
	return 0;
}
