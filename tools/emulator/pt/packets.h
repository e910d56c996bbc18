/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PT_PACKETS_H
#define PTCOV_EMULATOR_PT_PACKETS_H

#include "emulator/random.h"
#include "emulator/settings.h"

#define MAX_DEFERRED_TIPS 4

enum ip_packet {
	PACKET_TIP = 0x0d,
	PACKET_TIP_PGE = 0x11,
	PACKET_TIP_PGD = 0x01,
	PACKET_FUP = 0x1d,
};

/* The second byte of packets that begin with 0x02. */
enum extended_packet {
	PACKET_CBR = 0x03,
	PACKET_PTW_4 = 0x12,
	PACKET_CFE = 0x13,
	PACKET_PWRE = 0x22,
	PACKET_PSBEND = 0x23,
	PACKET_PTW_8 = 0x32,
	PACKET_BEP = 0x33,
	PACKET_PIP = 0x43,
	PACKET_EVD = 0x53,
	PACKET_EXSTOP = 0x62,
	PACKET_BBP = 0x63,
	PACKET_TMA = 0x73,
	PACKET_PSB = 0x82,
	PACKET_STOP = 0x83,
	PACKET_PWRX = 0xa2,
	PACKET_LONG_TNT = 0xa3,
	PACKET_MWAIT = 0xc2,
	PACKET_MNT = 0xc3,
	PACKET_VMCS = 0xc8,
	PACKET_OVF = 0xf3,
};

/* In PTW, EXSTOP, BEP, CFE and TRIG: a FUP follows. */
#define PACKET_HAS_FUP 0x80

enum plain_packet {
	PACKET_PAD = 0x00,
	PACKET_EXTENDED = 0x02,
	PACKET_BIP = 0x04,
	PACKET_TSC = 0x19,
	PACKET_MTC = 0x59,
	PACKET_MODE = 0x99,
	PACKET_TRIG = 0xd9,
};

/* Payloads of MODE. */
enum mode {
	MODE_64_BIT = 0x01,
	MODE_32_BIT = 0x02,
	MODE_TSX_OUTSIDE = 0x20,
	MODE_TSX_INSIDE = 0x21,
	MODE_TSX_ABORT = 0x22,
};

/* One CPU's packet encoder. Every packet first forces out the TNT bits and TIPs held back. */
struct packets {
	const struct settings *settings;
	GRand *random;
	GString *bytes;
	uint64_t clock; /* the TSC */
	uint64_t last_cyc;
	uint64_t last_ip;
	bool needs_whole_ip;
	uint64_t tnt;
	unsigned int tnt_count, tnt_capacity;
	uint64_t deferred[MAX_DEFERRED_TIPS];
	unsigned int deferred_count;
};

void packets_init(struct packets *packets, const struct settings *settings, GRand *random);

void packets_flush(struct packets *packets);

static inline void packets_tnt(struct packets *packets, bool taken)
{
	packets->tnt = packets->tnt << 1 | taken;
	if (++packets->tnt_count == packets->tnt_capacity)
		packets_flush(packets);
}

/* @opcode and the low @size bytes of @payload. */
void packets_plain(struct packets *packets, unsigned int opcode, uint64_t payload, size_t size);
void packets_extended(struct packets *packets, unsigned int opcode, uint64_t payload, size_t size);

/* The rest of a payload that is longer than 8 bytes. */
void packets_append(struct packets *packets, uint64_t payload, size_t size);

/* A CYC for the time since the last one, in a recording that has them. */
void packets_cyc(struct packets *packets);

void packets_ip(struct packets *packets, enum ip_packet opcode, uint64_t ip);
void packets_suppressed_ip(struct packets *packets, enum ip_packet opcode);

/* The TIP of an indirect jump or call, which some CPUs defer. */
void packets_deferrable_tip(struct packets *packets, uint64_t ip);

void packets_psb(struct packets *packets);

#endif /* PTCOV_EMULATOR_PT_PACKETS_H */
