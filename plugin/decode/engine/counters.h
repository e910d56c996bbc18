/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_COUNTERS_H
#define PTCOV_DECODE_ENGINE_COUNTERS_H

#include "counts/packed.h"
#include "decode/engine/code.h"

/*
 * How often control entered straight-line code at a location. The count holds for every instruction
 * down to the next branch, whose outcomes it also has. A count that wraps below zero stands for
 * control that left before the branch, as at an interrupt.
 */
struct counter {
	location_t location;
	line_sizes_t sizes;
	uint64_t count, taken, not_taken;
};

/* What one thread has counted, by label. Labels are interned, so their pointers compare. */
struct counters;

struct counters *counters_new(void);
void counters_free(struct counters *counters);

/* Drops @counter if @counters or @label is NULL. Those that come in order need not be sorted. */
void counters_add(struct counters *counters, const char *label, const struct counter *counter);

/* Says that @count more are to come. */
void counters_reserve(struct counters *counters, const char *label, size_t count);

/* Sorts them, which each thread can do for itself before they come together. */
void counters_sort(struct counters *counters);

/* Moves all of @other into @counters. */
void counters_absorb(struct counters *counters, struct counters *other);

typedef void run_receiver(const char *label, const struct code_region *region,
			  const struct instruction_run *run, void *context);

/* Passes the instructions that ran to @receive, label by label and in order of location. */
void counters_expand(struct counters *counters, const struct code_space *space,
		     run_receiver *receive, void *context);

#endif /* PTCOV_DECODE_ENGINE_COUNTERS_H */
