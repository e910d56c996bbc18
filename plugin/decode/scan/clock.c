// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/clock.h"

#include "base/util.h"
#include "timeline/timeline.h"

#define TSC_PACKET_RANGE (UINT64_C(1) << 56)

/* A TSC packet lacks the top byte: take the one that lands nearest @reference. */
static uint64_t whole_tsc(uint64_t low, uint64_t reference)
{
	int64_t distance = (int64_t)((low - reference) << 8) >> 8;

	return reference < TSC_PACKET_RANGE / 2 ? low : reference + distance;
}

/* The time that the PSB+ or the restart at @offset states, or @otherwise. */
static uint64_t psb_time(const struct clock *clock, size_t offset, uint64_t otherwise)
{
	const struct slice *slice = clock->slice;
	struct packet_reader reader = {
		.data = slice->data,
		.size = MIN(slice->size + slice->lookahead, offset + SLICE_LOOKAHEAD),
		.offset = offset,
	};

	for (;;) {
		struct packet packet = packet_next(&reader);

		if (packet.type == PACKET_TSC)
			return trace_config_time(clock->config,
						 whole_tsc(packet.payload, slice->reference));
		if (!packet.size || packet.type == PACKET_PSBEND || packet.type == PACKET_OVF ||
		    packet.type == PACKET_TNT || packet.type == PACKET_TIP ||
		    packet.type == PACKET_TIP_PGE)
			return otherwise;
	}
}

static struct interval marked_interval(const struct slice *slice, size_t offset)
{
	size_t low =
		PARTITION_POINT(i, slice->mark_count, slice->marks[i].offset <= (int64_t)offset);

	return (struct interval){
		.from = low ? slice->marks[low - 1].time : 0,
		.to = low < slice->mark_count ? slice->marks[low].time : TIME_END,
	};
}

void clock_start(struct clock *clock, const struct trace_config *config, const struct slice *slice,
		 size_t start, size_t end)
{
	*clock = (struct clock){
		.config = config,
		.slice = slice,
		.period = { marked_interval(slice, start).from,
			    marked_interval(slice, end - 1).to },
		.reader = { .data = slice->data, .size = end, .offset = start },
	};
	if (config->timed) {
		clock->period.from = psb_time(clock, start, clock->period.from);
		clock->period.to = psb_time(clock, end, clock->period.to);
	}
	if (clock->period.to < clock->period.from)
		clock->period.to = TIME_END;
}

static void take_tma(struct clock *clock, uint64_t payload)
{
	clock->ctc = clock->tma_ctc = payload & 0xffff;
	clock->tma_tsc = clock->tsc - (payload >> 24 & 0x1ff);
	clock->aligned = clock->tsc && clock->config->tsc_ctc_denominator;
	clock->seen_mtc = false;
}

/* Like perf and libipt, this counts on from the last TMA across an overflow. */
static inline struct stamp take_mtc(struct clock *clock, uint64_t payload)
{
	const struct trace_config *config = clock->config;
	unsigned int shift = config->mtc_period & 15;
	/* A TMA has 16 bits of the crystal clock, so the first MTC's higher ones say nothing. */
	uint64_t known = clock->seen_mtc ? 0xff : 0xff & (0xffff >> shift);
	uint64_t tick = clock->ctc >> shift;

	tick += (payload - tick) & known;
	clock->ctc = tick << shift;
	if (!clock->seen_mtc) {
		/* Adopt those bits, on both sides of the difference below. */
		uint64_t adopted = ((payload - tick) & 0xff) << shift;

		clock->ctc += adopted;
		clock->tma_ctc += adopted;
		clock->seen_mtc = true;
	}
	if (clock->ctc <= clock->tma_ctc)
		return (struct stamp){ clock->tsc, 0 };
	return (struct stamp){ clock->tma_tsc, clock->ctc - clock->tma_ctc };
}

/* Reads on to the next packet that tells the time. */
static inline struct stamp read_time(struct clock *clock)
{
	struct packet_reader *reader = &clock->reader;

	for (;;) {
		struct packet packet;

		/* Most are MTCs, often in a row. */
		if (reader->offset < reader->size && reader->data[reader->offset] != OPCODE_MTC)
			packet_skip_flow(reader);
		if (reader->offset + 1 < reader->size &&
		    reader->data[reader->offset] == OPCODE_MTC) {
			reader->offset += 2;
			if (clock->aligned)
				return take_mtc(clock, reader->data[reader->offset - 1]);
			continue;
		}

		packet = packet_next(reader);
		if (packet.type == PACKET_TSC) {
			clock->tsc = whole_tsc(packet.payload, clock->slice->reference);
			clock->aligned = false;
			return (struct stamp){ clock->tsc, 0 };
		}
		if (packet.type == PACKET_TMA)
			take_tma(clock, packet.payload);
		if (!packet.size) {
			reader->offset = reader->size;
			return (struct stamp){ 0 };
		}
	}
}

static uint64_t time_within(const struct trace_config *config, struct stamp stamp,
			    struct interval bounds)
{
	uint64_t time;

	if (stamp.ticks)
		stamp.tsc += stamp.ticks * config->tsc_ctc_numerator / config->tsc_ctc_denominator;
	time = trace_config_time(config, stamp.tsc);
	return CLAMP(time, bounds.from, bounds.to);
}

void clock_skip_to_tsc(struct clock *clock, size_t offset)
{
	clock->reader.offset = MAX(clock->reader.offset, offset);
}

struct interval clock_at(struct clock *clock, size_t offset)
{
	struct interval time = clock->period;
	struct stamp last = clock->last, next = clock->next;

	if (!clock->config->timed)
		return marked_interval(clock->slice, offset);

	while (clock->reader.offset <= offset && clock->reader.offset < clock->reader.size) {
		last = next;
		next = read_time(clock);
	}
	clock->last = last;
	clock->next = next;
	if (last.tsc)
		time.from = time_within(clock->config, last, time);
	if (next.tsc)
		time.to = time_within(clock->config, next, time);
	return time;
}
