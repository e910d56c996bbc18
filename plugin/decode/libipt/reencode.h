/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_LIBIPT_REENCODE_H
#define PTCOV_DECODE_LIBIPT_REENCODE_H

#include "decode/engine/branch_log.h"

/*
 * A log written back as packets that any libipt accepts. Its addresses are locations, with each
 * region moved so far from the others that no direct branch reaches one from another.
 */
struct reencoded {
	GByteArray *bytes;
	GArray *ends; /* size_t: where the packets of each event end */
};

void reencoded_init(struct reencoded *trace);
void reencoded_clear(struct reencoded *trace);
void reencode(struct reencoded *trace, const struct branch_log *log, const struct code_space *code);

/*
 * Overwrites the bytes before the end of @event with a PSB+ for its location, so that libipt can
 * start there, and returns the offset of that PSB.
 */
size_t reencode_start(struct reencoded *trace, const struct branch_log *log,
		      const struct branch_event *event, const struct code_space *code);

/* The location that libipt means by @ip, or NOWHERE if it has left the region. */
location_t reencoded_location(const struct code_space *code, uint64_t ip);

#endif /* PTCOV_DECODE_LIBIPT_REENCODE_H */
