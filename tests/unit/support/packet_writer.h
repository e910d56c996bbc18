/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_UNIT_SUPPORT_PACKET_WRITER_H
#define PTCOV_UNIT_SUPPORT_PACKET_WRITER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum ip_opcode {
	OPCODE_TIP = 0x0d,
	OPCODE_PGE = 0x11,
	OPCODE_PGD = 0x01,
	OPCODE_FUP = 0x1d
};

/* Writes packets as some CPU might, choosing at random among the encodings that are legal. */
struct packet_writer {
	GRand *random;
	GString *bytes;
	bool defers_tips, long_tnts, mixes_compressions;
	unsigned int timing_percent; /* chance of a timing packet or padding before any other */

	uint64_t last_ip;
	uint64_t outcomes;
	unsigned int outcome_count;
	GArray *deferred; /* uint64_t */
};

void writer_init(struct packet_writer *writer, GRand *random);
GBytes *writer_finish(struct packet_writer *writer);

void writer_outcome(struct packet_writer *writer, bool taken);
/* The TIP of an indirect branch, which the CPU may hold back if @deferrable. */
void writer_target(struct packet_writer *writer, uint64_t ip, bool deferrable);

/* These force out what was held back. An @ip of 0 is suppressed. */
void writer_address(struct packet_writer *writer, enum ip_opcode opcode, uint64_t ip);
void writer_packet(struct packet_writer *writer, const char *bytes, size_t size);
void writer_psb(struct packet_writer *writer, uint64_t ip);
/* A random packet that does not change the flow. @ip is for its FUP; 0 if tracing is off. */
void writer_status(struct packet_writer *writer, uint64_t ip);

#endif /* PTCOV_UNIT_SUPPORT_PACKET_WRITER_H */
