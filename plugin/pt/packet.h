/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This folder knows Intel PT's packets and nothing else: bytes go in, and packets, addresses and
 * offsets come out. It allocates nothing and keeps no state beyond the caller's reader. The names
 * are those of Intel's manual, volume 3, chapter "Intel Processor Trace". The ones that matter
 *most:
 *
 *	TNT	 whether each of the last few conditional branches was taken
 *	TIP	 the target of an indirect branch; TIP.PGE and TIP.PGD turn tracing on and off
 *	FUP	 the address at which an event, such as an interrupt, happened
 *	PSB	 a pattern at which a decoder can start; the packets up to PSBEND restate the state
 */
#ifndef PTCOV_PT_PACKET_H
#define PTCOV_PT_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PSB_SIZE 16
#define OPCODE_MTC 0x59

enum packet_type {
	PACKET_PAD,
	PACKET_TNT, /* payload: the outcomes, oldest lowest; detail: how many */
	/* For these four, payload: the address bytes; detail: their compression, 0 for none. */
	PACKET_TIP,
	PACKET_TIP_PGE,
	PACKET_TIP_PGD,
	PACKET_FUP,
	PACKET_MODE_EXEC, /* payload: 16, 32 or 64 */
	PACKET_MODE_TSX,  /* payload: 1 for an abort */
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_OVF,
	PACKET_TSC,
	PACKET_TMA, /* payload: CTC, and the fast counter from bit 24 */
	PACKET_MTC,
	PACKET_CYC,
	PACKET_PIP, /* payload: 1 in a guest */
	PACKET_PTW,
	PACKET_OTHER, /* says nothing about control flow */
	PACKET_INVALID,
	PACKET_INCOMPLETE, /* the bytes end inside it */
};

struct packet {
	enum packet_type type;
	uint8_t size;
	uint8_t detail;
	bool owns_fup; /* the next FUP only says where this packet's event happened */
	uint64_t payload;
};

struct packet_reader {
	const uint8_t *data;
	size_t size;
	size_t offset;
	uint8_t block_item_size; /* of a BIP inside a PEBS block; 0 outside */
	bool skd007;		 /* the CPU may cut a CYC short with an OVF */
};

/* Reads the packet at the offset, and steps over it unless it is invalid or incomplete. */
struct packet packet_next(struct packet_reader *reader);

/* Steps over PAD, short TNT and address packets, none of which tells the time. */
void packet_skip_flow(struct packet_reader *reader);

/* Steps over PAD and MTC packets, of which a stay in the kernel leaves long runs. */
static inline void packet_skip_idle(struct packet_reader *reader)
{
	const uint64_t headers = UINT64_C(0x0001000100010001);
	size_t at = reader->offset;
	uint64_t word;

	/* While tracing is off there are long rows of either, so this takes a word at a time. */
	while (at + sizeof(word) < reader->size) {
		uint64_t others;

		memcpy(&word, reader->data + at, sizeof(word));
		others = (uint8_t)word ? (word & 0xff * headers) ^ OPCODE_MTC * headers : word;
		if ((uint8_t)others)
			break;
		at += others ? __builtin_ctzll(others) / 8 : 8;
	}
	while (at + 1 < reader->size && (!reader->data[at] || reader->data[at] == OPCODE_MTC))
		at += reader->data[at] ? 2 : 1;
	reader->offset = at;
}

static inline bool packet_has_address(const struct packet *packet)
{
	return packet->type >= PACKET_TIP && packet->type <= PACKET_FUP && packet->detail;
}

/* Whether the address in an IP packet owes nothing to the one before it. */
static inline bool packet_has_whole_address(const struct packet *packet)
{
	return packet->detail == 3 || packet->detail == 6;
}

/* The address in an IP packet whose compression is not 0. */
static inline uint64_t packet_address(const struct packet *packet, uint64_t last_ip)
{
	switch (packet->detail) {
	case 1:
		return (last_ip & ~UINT64_C(0xffff)) | packet->payload;
	case 2:
		return (last_ip & ~UINT64_C(0xffffffff)) | packet->payload;
	case 3:
		return (int64_t)(packet->payload << 16) >> 16;
	case 4:
		return (last_ip & ~UINT64_C(0xffffffffffff)) | packet->payload;
	default:
		return packet->payload;
	}
}

#endif /* PTCOV_PT_PACKET_H */
