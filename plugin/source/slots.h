/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SLOTS_H
#define PTCOV_SOURCE_SLOTS_H

#include "source/binary.h"

/* A slot is one line, function or branch of the report: the sum of the probes with its key. */
struct slots {
	GArray *keys;	/* struct probe, one for each slot, in the order of a settled coverage */
	GArray *floors; /* which lines ran at least as often as which functions */
};

/* Numbers the slots. Probes that are excluded or in doubt get none. */
void slots_init(struct slots *slots, GPtrArray *binaries);
void slots_clear(struct slots *slots);

struct slot_value {
	uint64_t count; /* of a branch: how often it was true */
	union {
		uint64_t false_count;
		uint64_t unreached; /* calls that were seen to stop short of an opening line */
	};
};

/* Adds what @binary's probes count to @values, which has an element for each slot. */
void slots_add(struct slot_value *values, const struct binary *binary, struct count_span span);

struct ptcov_coverage *slots_coverage(const struct slots *slots, struct slot_value *values);

#endif /* PTCOV_SOURCE_SLOTS_H */
