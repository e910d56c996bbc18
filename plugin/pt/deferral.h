/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PT_DEFERRAL_H
#define PTCOV_PT_DEFERRAL_H

#include "pt/packet.h"

/* A long TNT packet holds this many outcomes, so a TIP is never deferred behind more. */
#define LONGEST_DEFERRAL 47

/*
 * Tells the TIPs at which decoding can start afresh. A CPU may defer a TIP until its TNT packet
 * is full, and then an unknown number of the outcomes before the TIP belong after it.
 */
struct deferral {
	struct packet_reader reader;
	enum {
		NO_OUTCOMES,
		PARTIAL_TNT,
		FULL_TNT
	} before; /* what the last TIPs follow */
};

bool cpu_never_defers(unsigned int family, unsigned int model);

void deferral_start(struct deferral *deferral, const uint8_t *period, size_t size);

/* Whether the packets prove that the TIP at @offset was not deferred. Ask in order, for speed. */
bool deferral_ruled_out(struct deferral *deferral, size_t offset);

#endif /* PTCOV_PT_DEFERRAL_H */
