// SPDX-License-Identifier: GPL-2.0-only
#include "decode/libipt/reencode.h"

#include "pt/packet.h"

#include <intel-pt.h>

/* PSB, MODE.Exec, FUP with a whole address, PSBEND. */
#define START_SIZE (PSB_SIZE + 2 + 9 + 2)
#define MOST_BYTES_PER_EVENT 32

/* A region's first location is also the upper half of its addresses, and is 2^16 or more apart. */
static uint64_t ip_of(const struct code_space *code, location_t location)
{
	return location == NOWHERE
		       ? 1
		       : (uint64_t)code_space_region(code, location)->base << 30 | location;
}

location_t reencoded_location(const struct code_space *code, uint64_t ip)
{
	location_t location = ip;
	const struct code_region *region = code_space_region(code, location);

	return region && location - region->base < region->size && ip == ip_of(code, location)
		       ? location
		       : NOWHERE;
}

void reencoded_init(struct reencoded *trace)
{
	trace->bytes = g_byte_array_new();
	trace->ends = g_array_new(FALSE, FALSE, sizeof(size_t));
}

void reencoded_clear(struct reencoded *trace)
{
	g_byte_array_unref(trace->bytes);
	g_array_unref(trace->ends);
}

static struct pt_encoder *encoder_at(struct reencoded *trace, size_t offset)
{
	struct pt_config config;
	struct pt_encoder *encoder;

	pt_config_init(&config);
	config.begin = trace->bytes->data;
	config.end = trace->bytes->data + trace->bytes->len;
	encoder = pt_alloc_encoder(&config);
	if (!encoder || pt_enc_sync_set(encoder, offset) < 0)
		g_error("out of memory");
	return encoder;
}

static void put(struct pt_encoder *encoder, struct pt_packet packet)
{
	int size = pt_enc_next(encoder, &packet);

	g_assert(size > 0);
}

static void put_ip(struct pt_encoder *encoder, enum pt_packet_type type, uint64_t ip)
{
	put(encoder,
	    (struct pt_packet){
		    .type = type,
		    .payload.ip = { .ipc = ip ? pt_ipc_full : pt_ipc_suppressed, .ip = ip },
	    });
}

static void put_mode(struct pt_encoder *encoder, const struct code_region *region)
{
	struct pt_packet packet = { .type = ppt_mode, .payload.mode.leaf = pt_mol_exec };

	packet.payload.mode.bits.exec =
		pt_set_exec_mode(region->image->is_64_bit ? ptem_64bit : ptem_32bit);
	put(encoder, packet);
}

/* The last packet is as full as it can be, since a TIP can be deferred behind only one. */
static void put_outcomes(struct pt_encoder *encoder, const struct branch_log *log, uint32_t from,
			 uint32_t to)
{
	while (from < to) {
		unsigned int count = (to - from - 1) % LONGEST_DEFERRAL + 1;
		uint64_t outcomes = outcomes_from(log->outcomes, from), oldest_highest = 0;

		for (unsigned int i = 0; i < count; i++)
			oldest_highest = oldest_highest << 1 | (outcomes >> i & 1);
		put(encoder,
		    (struct pt_packet){
			    .type = ppt_tnt_64,
			    .payload.tnt = { .bit_size = count, .payload = oldest_highest },
		    });
		from += count;
	}
}

static void put_event(struct pt_encoder *encoder, enum event_kind kind, uint64_t ip)
{
	switch (kind) {
	case EVENT_TARGET:
		put_ip(encoder, ppt_tip, ip);
		break;
	case EVENT_ENTER:
		put_ip(encoder, ppt_tip_pge, ip);
		break;
	case EVENT_PTWRITE:
		put(encoder, (struct pt_packet){ .type = ppt_ptw });
		break;
	case EVENT_ABORT:
		put(encoder, (struct pt_packet){
				     .type = ppt_mode,
				     .payload.mode = { .leaf = pt_mol_tsx, .bits.tsx.abrt = 1 },
			     });
		/* fall through */
	case EVENT_STOP:
		put_ip(encoder, ppt_fup, ip);
		put_ip(encoder, ppt_tip_pgd, 0);
		break;
	case EVENT_SYSTEM: /* without an address, libipt would insist on a far branch */
	case EVENT_EXIT:
		put_ip(encoder, ppt_tip_pgd, ip);
		break;
	default:
		break;
	}
}

void reencode(struct reencoded *trace, const struct branch_log *log, const struct code_space *code)
{
	const struct code_region *region = NULL;
	struct pt_encoder *encoder;
	uint32_t outcomes = 0;

	g_byte_array_set_size(trace->bytes, START_SIZE + log->outcome_count / 4 +
						    log->event_count * MOST_BYTES_PER_EVENT);
	g_array_set_size(trace->ends, log->event_count);
	encoder = encoder_at(trace, START_SIZE);

	for (size_t i = 0; i < log->event_count; i++) {
		const struct branch_event *event = &log->events[i];
		const enum event_kind kind = event_kind(log, event);
		uint64_t end;

		put_outcomes(encoder, log, outcomes, event->outcomes);
		outcomes = event->outcomes;
		if ((kind == EVENT_ENTER || kind == EVENT_TARGET) && event->location) {
			const struct code_region *next = code_space_region(code, event->location);

			if (region && region->image->is_64_bit != next->image->is_64_bit)
				put_mode(encoder, next);
			region = next;
		}
		put_event(encoder, kind, ip_of(code, event->location));
		pt_enc_get_offset(encoder, &end);
		g_array_index(trace->ends, size_t, i) = end;
	}
	pt_free_encoder(encoder);
}

size_t reencode_start(struct reencoded *trace, const struct branch_log *log,
		      const struct branch_event *event, const struct code_space *code)
{
	size_t offset = g_array_index(trace->ends, size_t, event - log->events) - START_SIZE;
	struct pt_encoder *encoder = encoder_at(trace, offset);

	put(encoder, (struct pt_packet){ .type = ppt_psb });
	put_mode(encoder, code_space_region(code, event->location));
	put_ip(encoder, ppt_fup, ip_of(code, event->location));
	put(encoder, (struct pt_packet){ .type = ppt_psbend });
	pt_free_encoder(encoder);
	return offset;
}
