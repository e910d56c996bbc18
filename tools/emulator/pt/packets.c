// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/pt/packets.h"

#define SHORT_TNT_BITS 6
#define LONG_TNT_BITS 47
#define PSB_REPEATS 8

enum ip_form {
	IP_LOW_16 = 1,
	IP_LOW_32 = 2,
	IP_SIGNED_48 = 3,
	IP_LOW_48 = 4,
	IP_WHOLE = 6,
};

void packets_init(struct packets *packets, const struct settings *settings, GRand *random)
{
	*packets = (struct packets){
		.settings = settings,
		.random = random,
		.bytes = g_string_new(NULL),
		.tnt_capacity = settings->parameters.long_tnt ? LONG_TNT_BITS : SHORT_TNT_BITS,
	};
}

void packets_append(struct packets *packets, uint64_t payload, size_t size)
{
	for (; size; size--, payload >>= 8)
		g_string_append_c(packets->bytes, (char)payload);
}

static void write_cyc(struct packets *packets)
{
	uint64_t config = packets->settings->config;
	uint64_t cycles = packets->clock - packets->last_cyc;

	if (!(config & CONFIG_CYC) || cycles <= (1U << config_field(config, CONFIG_CYC_THRESH)) / 2)
		return;
	packets->last_cyc = packets->clock;
	packets_append(packets, (cycles & 0x1f) << 3 | (cycles > 0x1f) << 2 | 0x03, 1);
	for (cycles >>= 5; cycles; cycles >>= 7)
		packets_append(packets, (cycles & 0x7f) << 1 | (cycles > 0x7f), 1);
}

static bool form_fits(const struct packets *packets, enum ip_form form, uint64_t ip)
{
	uint64_t changed = packets->needs_whole_ip ? UINT64_MAX : ip ^ packets->last_ip;

	switch (form) {
	case IP_LOW_16:
		return !(changed >> 16);
	case IP_LOW_32:
		return !(changed >> 32);
	case IP_LOW_48:
		return !(changed >> 48);
	case IP_SIGNED_48:
		return (uint64_t)((int64_t)(ip << 16) >> 16) == ip;
	default:
		return true;
	}
}

static void write_ip(struct packets *packets, enum ip_packet opcode, uint64_t ip)
{
	static const struct {
		enum ip_form form;
		size_t size;
	} forms[] = {
		{ IP_LOW_16, 2 }, { IP_LOW_32, 4 }, { IP_SIGNED_48, 6 },
		{ IP_LOW_48, 6 }, { IP_WHOLE, 8 },
	};
	size_t i = 0;

	if (packets->settings->parameters.all_ip_forms)
		i = random_between(packets->random, 0, G_N_ELEMENTS(forms) - 1);
	while (!form_fits(packets, forms[i].form, ip))
		i++;
	packets_append(packets, forms[i].form << 5 | opcode, 1);
	packets_append(packets, ip, forms[i].size);
	packets->last_ip = ip;
	packets->needs_whole_ip = false;
}

void packets_flush(struct packets *packets)
{
	uint64_t bits = 1ULL << packets->tnt_count | packets->tnt;

	if (!packets->tnt_count)
		return;
	write_cyc(packets);
	if (packets->tnt_count <= SHORT_TNT_BITS)
		packets_append(packets, bits << 1, 1);
	else
		packets_append(packets, bits << 16 | PACKET_LONG_TNT << 8 | PACKET_EXTENDED, 8);
	for (unsigned int i = 0; i < packets->deferred_count; i++)
		write_ip(packets, PACKET_TIP, packets->deferred[i]);
	packets->tnt = 0;
	packets->tnt_count = 0;
	packets->deferred_count = 0;
}

void packets_plain(struct packets *packets, unsigned int opcode, uint64_t payload, size_t size)
{
	packets_flush(packets);
	packets_append(packets, opcode, 1);
	packets_append(packets, payload, size);
}

void packets_extended(struct packets *packets, unsigned int opcode, uint64_t payload, size_t size)
{
	packets_plain(packets, PACKET_EXTENDED, opcode, 1);
	packets_append(packets, payload, size);
}

void packets_cyc(struct packets *packets)
{
	packets_flush(packets);
	write_cyc(packets);
}

void packets_ip(struct packets *packets, enum ip_packet opcode, uint64_t ip)
{
	packets_flush(packets);
	if (opcode != PACKET_FUP)
		write_cyc(packets);
	write_ip(packets, opcode, ip);
}

void packets_suppressed_ip(struct packets *packets, enum ip_packet opcode)
{
	packets_cyc(packets);
	packets_append(packets, opcode, 1);
}

void packets_deferrable_tip(struct packets *packets, uint64_t ip)
{
	if (packets->settings->parameters.defer_tips && packets->tnt_count &&
	    packets->deferred_count < MAX_DEFERRED_TIPS)
		packets->deferred[packets->deferred_count++] = ip;
	else
		packets_ip(packets, PACKET_TIP, ip);
}

void packets_psb(struct packets *packets)
{
	for (int i = 0; i < PSB_REPEATS; i++)
		packets_extended(packets, PACKET_PSB, 0, 0);
	packets->last_ip = 0;
}
