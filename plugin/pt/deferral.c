// SPDX-License-Identifier: GPL-2.0-only
#include "pt/deferral.h"

#define SHORT_TNT_OUTCOMES 6

/* The cores of which we have hardware recordings, and none of those defers. */
bool cpu_never_defers(unsigned int family, unsigned int model)
{
	switch (model) {
	case 0x3d: /* Broadwell */
	case 0x47:
	case 0x4f:
	case 0x56:
	case 0x4e: /* Skylake, and its later versions up to Comet Lake */
	case 0x55:
	case 0x5e:
	case 0x8e:
	case 0x9e:
	case 0xa5:
	case 0xa6:
		return family == 6;
	default:
		return false;
	}
}

void deferral_start(struct deferral *deferral, const uint8_t *period, size_t size)
{
	*deferral = (struct deferral){ .reader = { .data = period, .size = size } };
}

/* Reads the next packet that can force out a TNT. */
static struct packet next_forcing(struct packet_reader *reader)
{
	struct packet packet;

	do
		packet = packet_next(reader);
	while (packet.type == PACKET_PAD || packet.type == PACKET_CYC);
	return packet;
}

bool deferral_ruled_out(struct deferral *deferral, size_t offset)
{
	struct packet_reader *reader = &deferral->reader, ahead;

	if (reader->offset > offset)
		deferral_start(deferral, reader->data, reader->size);
	while (reader->offset < offset) {
		struct packet packet = packet_next(reader);
		unsigned int capacity = packet.size == 1 ? SHORT_TNT_OUTCOMES : LONGEST_DEFERRAL;

		if (!packet.size)
			return false;
		if (packet.type == PACKET_TNT)
			deferral->before = packet.detail == capacity ? FULL_TNT : PARTIAL_TNT;
		else if (packet.type == PACKET_FUP || packet.type == PACKET_TIP_PGE)
			deferral->before = NO_OUTCOMES;
	}
	if (deferral->before != PARTIAL_TNT)
		return deferral->before == NO_OUTCOMES;

	/* Something forced that TNT out. If the next TNT follows at once, it can only be this TIP.
	 */
	ahead = *reader;
	packet_next(&ahead);
	return next_forcing(&ahead).type == PACKET_TNT;
}
