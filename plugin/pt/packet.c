// SPDX-License-Identifier: GPL-2.0-only
#include "pt/packet.h"

#include <string.h>

#define LONGEST_CYC 10

/* By compression; 0 if that is invalid. */
static const uint8_t address_sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };

static const struct packet invalid = { .type = PACKET_INVALID };
static const struct packet incomplete = { .type = PACKET_INCOMPLETE };

/* A packet of @size bytes whose payload, of up to 8 bytes, follows @header of them. */
static inline struct packet sized(enum packet_type type, const uint8_t *at, size_t left,
				  unsigned int header, unsigned int size)
{
	struct packet packet = { .type = type, .size = size };
	uint64_t word;

	if (size > left)
		return incomplete;
	/* A whole word is much quicker to read. */
	if (size > header && left >= header + sizeof(word)) {
		memcpy(&word, at + header, sizeof(word));
		packet.payload = word & UINT64_MAX >> (64 - 8 * (size - header));
		return packet;
	}
	for (unsigned int i = header; i < size; i++)
		packet.payload |= (uint64_t)at[i] << (8 * (i - header));
	return packet;
}

static struct packet other(size_t left, unsigned int size, bool owns_fup)
{
	if (size > left)
		return incomplete;
	return (struct packet){ .type = PACKET_OTHER, .size = size, .owns_fup = owns_fup };
}

static uint64_t reverse_bits(uint64_t bits)
{
	bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
	bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
	bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
	return __builtin_bswap64(bits);
}

/* @bits has the outcomes below a stop bit, oldest highest. */
static struct packet outcomes(uint64_t bits, unsigned int size)
{
	unsigned int count = 63 - __builtin_clzll(bits);

	return (struct packet){
		.type = PACKET_TNT,
		.size = size,
		.detail = count,
		.payload = count ? reverse_bits(bits) >> (64 - count) : 0,
	};
}

static struct packet read_psb(const uint8_t *at, size_t left)
{
	for (size_t i = 0; i < PSB_SIZE && i < left; i++)
		if (at[i] != (i & 1 ? 0x82 : 0x02))
			return invalid;
	return sized(PACKET_PSB, at, left, PSB_SIZE, PSB_SIZE);
}

static struct packet read_extended(struct packet_reader *reader, const uint8_t *at, size_t left)
{
	struct packet packet;

	if (left < 2)
		return incomplete;
	switch (at[1]) {
	case 0xa3: /* long TNT */
		packet = sized(PACKET_TNT, at, left, 2, 8);
		if (packet.type != PACKET_TNT)
			return packet;
		return packet.payload ? outcomes(packet.payload, 8) : invalid;
	case 0x82:
		return read_psb(at, left);
	case 0x23:
		return sized(PACKET_PSBEND, at, left, 2, 2);
	case 0xf3:
		return sized(PACKET_OVF, at, left, 2, 2);
	case 0x73:
		return sized(PACKET_TMA, at, left, 2, 7);
	case 0x43:
		packet = sized(PACKET_PIP, at, left, 2, 8);
		packet.payload &= 1;
		return packet;
	case 0x12:
	case 0x32:
	case 0x92:
	case 0xb2:
		packet = sized(PACKET_PTW, at, left, 2, at[1] & 0x20 ? 10 : 6);
		packet.owns_fup = at[1] & 0x80;
		return packet;
	case 0x83: /* TraceStop */
		return other(left, 2, false);
	case 0x62: /* EXSTOP */
	case 0xe2:
		return other(left, 2, at[1] & 0x80);
	case 0x03: /* CBR */
	case 0x22: /* PWRE */
		return other(left, 4, false);
	case 0xa2: /* PWRX */
	case 0xc8: /* VMCS */
		return other(left, 7, false);
	case 0xc2: /* MWAIT */
		return other(left, 10, false);
	case 0xc3: /* MNT */
		return left > 2 && at[2] != 0x88 ? invalid : other(left, 11, false);
	case 0x63: /* BBP */
		if (left > 2)
			reader->block_item_size = at[2] & 0x80 ? 5 : 9;
		return other(left, 3, false);
	case 0x33: /* BEP */
	case 0xb3:
		reader->block_item_size = 0;
		return other(left, 2, at[1] & 0x80);
	case 0x13: /* CFE */
		return other(left, 4, left > 2 && at[2] & 0x80);
	case 0x53: /* EVD */
		return other(left, 11, false);
	default:
		return invalid;
	}
}

static struct packet read_cyc(const struct packet_reader *reader, const uint8_t *at, size_t left)
{
	unsigned int size = 1;

	if (reader->skd007 && left > 2 && at[1] == 0x02 && at[2] == 0xf3)
		return sized(PACKET_CYC, at, left, 1, 1);
	for (bool more = at[0] & 4; more; more = at[size++] & 1) {
		if (size == LONGEST_CYC)
			return invalid;
		if (size == left)
			return incomplete;
	}
	return sized(PACKET_CYC, at, left, size, size);
}

static struct packet read_address(enum packet_type type, const uint8_t *at, size_t left)
{
	unsigned int compression = at[0] >> 5;
	struct packet packet;

	if (!address_sizes[compression])
		return invalid;
	packet = sized(type, at, left, 1, address_sizes[compression]);
	packet.detail = compression;
	return packet;
}

static struct packet read_mode(const uint8_t *at, size_t left)
{
	struct packet packet = { .size = 2 };

	if (left < 2)
		return incomplete;
	switch (at[1] >> 5) {
	case 0:
		packet.type = PACKET_MODE_EXEC;
		packet.payload = at[1] & 1 ? 64 : at[1] & 2 ? 32 : 16;
		return packet;
	case 1:
		packet.type = PACKET_MODE_TSX;
		packet.payload = (at[1] & 3) == 2;
		packet.owns_fup = !packet.payload;
		return packet;
	default:
		return invalid;
	}
}

static struct packet read_packet(struct packet_reader *reader, const uint8_t *at, size_t left)
{
	if (!left)
		return incomplete;
	if (at[0] == 0x00)
		return sized(PACKET_PAD, at, left, 1, 1);
	if (at[0] == 0x02)
		return read_extended(reader, at, left);
	if (reader->block_item_size && (at[0] & 7) == 4) /* BIP */
		return other(left, reader->block_item_size, false);
	if (!(at[0] & 1))
		return outcomes(at[0] >> 1, 1);
	if ((at[0] & 3) == 3)
		return read_cyc(reader, at, left);

	switch (at[0] & 0x1f) {
	case 0x0d:
		return read_address(PACKET_TIP, at, left);
	case 0x11:
		return read_address(PACKET_TIP_PGE, at, left);
	case 0x01:
		return read_address(PACKET_TIP_PGD, at, left);
	case 0x1d:
		return read_address(PACKET_FUP, at, left);
	}

	switch (at[0]) {
	case OPCODE_MTC:
		return sized(PACKET_MTC, at, left, 1, 2);
	case 0x19:
		return sized(PACKET_TSC, at, left, 1, 8);
	case 0x99:
		return read_mode(at, left);
	case 0xd9: /* TRIG */
		return left < 2 ? incomplete : other(left, at[1] & 0x40 ? 5 : 3, at[1] & 0x80);
	default:
		return invalid;
	}
}

/* Flow, mode and synchronisation packets end a PEBS block; time, power and addresses do not. */
static bool ends_block(enum packet_type type)
{
	switch (type) {
	case PACKET_PAD:
	case PACKET_FUP:
	case PACKET_TSC:
	case PACKET_TMA:
	case PACKET_MTC:
	case PACKET_CYC:
	case PACKET_OTHER:
		return false;
	default:
		return true;
	}
}

struct packet packet_next(struct packet_reader *reader)
{
	struct packet packet =
		read_packet(reader, reader->data + reader->offset, reader->size - reader->offset);

	reader->offset += packet.size;
	if (reader->block_item_size && ends_block(packet.type))
		reader->block_item_size = 0;
	return packet;
}

static unsigned int flow_packet_size(uint8_t opcode)
{
	const uint32_t has_address = 1u << 0x0d | 1u << 0x11 | 1u << 0x01 | 1u << 0x1d;

	if (!(opcode & 1))
		return opcode != 0x02;
	return has_address >> (opcode & 0x1f) & 1 ? address_sizes[opcode >> 5] : 0;
}

/* Counts the leading bytes, of the 8 at @at, that are a PAD or a short TNT. */
static unsigned int count_single_bytes(const uint8_t *at)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t word, others;

	memcpy(&word, at, sizeof(word));
	others = word & ones;
	word ^= 0x02 * ones;
	others |= (word - ones) & ~word & 0x80 * ones; /* exact for the first zero byte */
	return others ? __builtin_ctzll(others) / 8 : 8;
}

void packet_skip_flow(struct packet_reader *reader)
{
	size_t at = reader->offset;
	unsigned int size = !reader->block_item_size;

	while (size && at + 8 + address_sizes[6] < reader->size) {
		at += count_single_bytes(reader->data + at);
		size = flow_packet_size(reader->data[at]);
		at += size;
	}
	reader->offset = at;
}
