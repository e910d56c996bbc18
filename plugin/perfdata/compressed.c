// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/compressed.h"

#include <glib.h>
#include <linux/perf_event.h>
#include <zstd.h>

/* Real records shrink 5 to 50 times. The limit keeps a small file from filling the memory. */
#define RATIO_MAX 1000
#define RATIO_GRACE ((uint64_t)16 << 20)

struct inflater {
	ZSTD_DStream *stream;
	ZSTD_inBuffer in;
	uint64_t total_in, total_out;
	size_t head, tail;
	uint8_t buffer[2 * (UINT16_MAX + 1)];
};

struct inflater *inflater_new(void)
{
	struct inflater *inflater = g_new0(struct inflater, 1);

	inflater->stream = ZSTD_createDStream();
	return inflater;
}

void inflater_free(struct inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	g_free(inflater);
}

bool inflater_can_start(struct cursor compressed)
{
	uint32_t magic;

	return !cursor_u32(&compressed, &magic) || magic == ZSTD_MAGICNUMBER;
}

void inflater_add(struct inflater *inflater, struct cursor compressed)
{
	inflater->in =
		(ZSTD_inBuffer){ compressed.data + compressed.offset, cursor_left(&compressed), 0 };
	inflater->total_in += inflater->in.size;
}

static int refill(struct inflater *inflater)
{
	size_t kept = inflater->tail - inflater->head;
	ZSTD_outBuffer out = { inflater->buffer, sizeof(inflater->buffer), kept };

	memmove(inflater->buffer, inflater->buffer + inflater->head, kept);
	if (!inflater->stream ||
	    ZSTD_isError(ZSTD_decompressStream(inflater->stream, &out, &inflater->in)))
		return -1;
	inflater->head = 0;
	inflater->tail = out.pos;
	inflater->total_out += out.pos - kept;
	if (inflater->total_out > RATIO_GRACE + inflater->total_in * RATIO_MAX)
		return -1;
	return out.pos > kept || inflater->in.pos < inflater->in.size;
}

int inflater_next(struct inflater *inflater, struct cursor *record)
{
	int status;

	do {
		struct cursor ready = { inflater->buffer, inflater->tail, inflater->head };
		struct cursor ahead = ready;
		struct perf_event_header header;

		if (cursor_read(&ahead, &header, sizeof(header))) {
			if (header.size < sizeof(header))
				return -1;
			if (cursor_take(&ready, header.size, record)) {
				inflater->head = ready.offset;
				return 1;
			}
		}
	} while ((status = refill(inflater)) > 0);
	return status;
}
