// SPDX-License-Identifier: GPL-2.0-only
#include "packet_writer.h"

#include "base/append.h"

static unsigned int below(struct packet_writer *writer, unsigned int limit)
{
	return g_rand_int_range(writer->random, 0, limit);
}

void writer_init(struct packet_writer *writer, GRand *random)
{
	*writer = (struct packet_writer){
		.random = random,
		.bytes = g_string_new(NULL),
		.deferred = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	writer->defers_tips = !below(writer, 3);
	writer->long_tnts = !below(writer, 4);
	writer->mixes_compressions = below(writer, 2);
	writer->timing_percent = below(writer, 3) * 20;
}

static void put_byte(struct packet_writer *writer, uint8_t byte)
{
	g_string_append_c(writer->bytes, (char)byte);
}

static void put_random(struct packet_writer *writer, unsigned int count)
{
	while (count--)
		put_byte(writer, below(writer, 256));
}

static void put_cyc(struct packet_writer *writer)
{
	unsigned int more = below(writer, 2) ? 0 : below(writer, 5);

	put_byte(writer, below(writer, 32) << 3 | (more ? 7 : 3));
	/* A last byte of 02 could pass for the start of an OVF under erratum SKD007. */
	while (more--)
		put_byte(writer, (2 + below(writer, 126)) << 1 | (more > 0));
}

/* An MTC would force out deferred TIPs, so it cannot come between a TNT and them. */
static void put_timing(struct packet_writer *writer, bool may_force)
{
	while (writer->bytes->len && below(writer, 100) < writer->timing_percent) {
		unsigned int kind = below(writer, may_force ? 3 : 2);

		if (kind == 0) {
			put_byte(writer, 0);
		} else if (kind == 1) {
			put_cyc(writer);
		} else {
			put_byte(writer, 0x59);
			put_random(writer, 1);
		}
	}
}

static void put_address(struct packet_writer *writer, enum ip_opcode opcode, uint64_t ip)
{
	static const struct {
		uint8_t compression, size;
	} forms[] = { { 1, 2 }, { 2, 4 }, { 3, 6 }, { 4, 6 }, { 6, 8 } };
	unsigned int form = ip >> 16 == writer->last_ip >> 16	? 0
			    : ip >> 32 == writer->last_ip >> 32 ? 1
								: 2;

	put_timing(writer, !writer->defers_tips);
	if (!ip) {
		put_byte(writer, opcode);
		return;
	}
	if (writer->mixes_compressions && !below(writer, 4))
		form += below(writer, G_N_ELEMENTS(forms) - form);
	if (forms[form].compression == 4 && ip >> 48 != writer->last_ip >> 48)
		form++;
	put_byte(writer, forms[form].compression << 5 | opcode);
	append_bytes(writer->bytes, &ip, forms[form].size);
	writer->last_ip = ip;
}

static void flush(struct packet_writer *writer)
{
	uint64_t bits = UINT64_C(1) << writer->outcome_count | writer->outcomes;

	if (writer->outcome_count) {
		put_timing(writer, true);
		if (writer->long_tnts) {
			append_bytes(writer->bytes, "\x02\xa3", 2);
			append_bytes(writer->bytes, &bits, 6);
		} else {
			put_byte(writer, bits << 1);
		}
	}
	writer->outcomes = writer->outcome_count = 0;
	for (size_t i = 0; i < writer->deferred->len; i++)
		put_address(writer, OPCODE_TIP, g_array_index(writer->deferred, uint64_t, i));
	g_array_set_size(writer->deferred, 0);
}

GBytes *writer_finish(struct packet_writer *writer)
{
	flush(writer);
	g_array_unref(writer->deferred);
	return g_string_free_to_bytes(writer->bytes);
}

void writer_outcome(struct packet_writer *writer, bool taken)
{
	writer->outcomes = writer->outcomes << 1 | taken;
	if (++writer->outcome_count == (writer->long_tnts ? 47u : 6u))
		flush(writer);
}

void writer_target(struct packet_writer *writer, uint64_t ip, bool deferrable)
{
	if (deferrable && writer->defers_tips && writer->outcome_count)
		g_array_append_val(writer->deferred, ip);
	else
		writer_address(writer, OPCODE_TIP, ip);
}

void writer_address(struct packet_writer *writer, enum ip_opcode opcode, uint64_t ip)
{
	flush(writer);
	put_address(writer, opcode, ip);
}

void writer_packet(struct packet_writer *writer, const char *bytes, size_t size)
{
	flush(writer);
	put_timing(writer, true);
	append_bytes(writer->bytes, bytes, size);
}

void writer_psb(struct packet_writer *writer, uint64_t ip)
{
	writer_packet(writer, "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82",
		      16);
	writer->last_ip = 0;
	writer_packet(writer, "\x19\x01\x02\x03\x04\x05\x06\x07", 8);
	if (ip) {
		writer_packet(writer, "\x99\x20\x99\x01", 4);
		writer_address(writer, OPCODE_FUP, ip);
	}
	writer_packet(writer, "\x02\x23", 2);
}

static const struct status_packet {
	const char *header;
	uint8_t header_size, payload_size;
	bool has_fup;
} status_packets[] = {
	{ "\x19", 1, 7, false },	 /* TSC */
	{ "\x02\x73", 2, 5, false },	 /* TMA */
	{ "\x02\x03", 2, 2, false },	 /* CBR */
	{ "\x02\x43\x00", 3, 5, false }, /* PIP */
	{ "\x02\xc8", 2, 5, false },	 /* VMCS */
	{ "\x02\x83", 2, 0, false },	 /* TraceStop */
	{ "\x02\xc3\x88", 3, 8, false }, /* MNT */
	{ "\x02\x62", 2, 0, false },	 /* EXSTOP */
	{ "\x02\xe2", 2, 0, true },
	{ "\x02\xc2", 2, 8, false }, /* MWAIT */
	{ "\x02\x22", 2, 2, false }, /* PWRE */
	{ "\x02\xa2", 2, 5, false }, /* PWRX */
	{ "\x02\x12", 2, 4, false }, /* PTW */
	{ "\x02\xb2", 2, 8, true },
	{ "\x02\x13\x01", 3, 1, false }, /* CFE */
	{ "\x02\x13\x81", 3, 1, true },
	{ "\x02\x53", 2, 9, false }, /* EVD */
	{ "\xd9\x00", 2, 1, false }, /* TRIG */
	{ "\xd9\xc0", 2, 3, true },
	{ "\x99\x21", 2, 0, true }, /* a transaction begins */
	{ "\x99\x20", 2, 0, true }, /* or commits */
	{ "\x99\x05", 2, 0, true }, /* MODE.Exec: the interrupt flag has changed */
	/* PEBS blocks: BBP, two BIPs that look like TNTs, BEP. */
	{ "\x02\x63\x81\x04\x2d\x01\x1d\x02\x0c\x11\x11\x11\x11\x02\x33", 15, 0, false },
	{ "\x02\x63\x01\x14\x01\x02\x03\x04\x05\x06\x07\x08\x59\x01\x02\xb3", 16, 0, true },
};

void writer_status(struct packet_writer *writer, uint64_t ip)
{
	const struct status_packet *packet =
		&status_packets[below(writer, G_N_ELEMENTS(status_packets))];

	if (packet->has_fup && !ip)
		return;
	writer_packet(writer, packet->header, packet->header_size);
	put_random(writer, packet->payload_size);
	if (packet->has_fup)
		writer_address(writer, OPCODE_FUP, ip);
}
