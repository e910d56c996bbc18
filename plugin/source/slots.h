/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SLOTS_H
#define PTCOV_SOURCE_SLOTS_H

#include "source/binary.h"

/*
 * A slot is one line, function or branch of the report: the sum of the probes with its key.
 * Numbers the slots, and returns a new array of one struct probe for each, in the order of a
 * settled coverage. Probes that are excluded or in doubt get no slot.
 */
GArray *slots_assign(GPtrArray *binaries);

struct slot_value {
	uint64_t count; /* of a branch: how often it was true */
	uint64_t false_count;
};

/* Adds what @binary's probes count to @values, which has an element for each slot. */
void slots_add(struct slot_value *values, const struct binary *binary, struct count_span span);

struct ptcov_coverage *slots_coverage(GArray *slots, const struct slot_value *values);

#endif /* PTCOV_SOURCE_SLOTS_H */
