// SPDX-License-Identifier: GPL-2.0-only
#include "pt/deferral.h"

#define SHORT_TNT_OUTCOMES 6

/*
 * Only the models of which real recordings have been checked for deferred TIPs: the two client
 * Skylakes. The manual allows every CPU to defer, and Broadwell is known to.
 */
bool cpu_never_defers(unsigned int family, unsigned int model)
{
	return family == 6 && (model == 0x4e || model == 0x5e);
}

/* A long TNT has room for 47 outcomes, but Broadwell sends it with 44, so any may be full. */
static bool may_be_full(const struct packet *tnt)
{
	return tnt->size > 1 || tnt->detail == SHORT_TNT_OUTCOMES;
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

		if (!packet.size)
			return false;
		if (packet.type == PACKET_TNT)
			deferral->before = may_be_full(&packet) ? FULL_TNT : PARTIAL_TNT;
		else if (packet.type == PACKET_FUP || packet.type == PACKET_TIP_PGE)
			deferral->before = NO_OUTCOMES;
	}
	if (deferral->before != PARTIAL_TNT)
		return deferral->before == NO_OUTCOMES;

	/*
	 * Something forced that TNT out before it was full. If another TNT follows this TIP at
	 * once, that can only have been the TIP itself.
	 */
	ahead = *reader;
	packet_next(&ahead);
	return next_forcing(&ahead).type == PACKET_TNT;
}
