/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FAST_LANES_H
#define PTCOV_DECODE_FAST_LANES_H

#include "decode/fast/lane.h"

#define GROUP_LANES 8
#define GROUPS 4
#define LANES (GROUPS * GROUP_LANES)

/* One number for each lane of a group. */
typedef int32_t lanes_t __attribute__((vector_size(GROUP_LANES * sizeof(int32_t))));

/* The positions of eight lanes, member by member, and the keys that follow from them. */
struct lane_group {
	lanes_t start, spent;
	lanes_t top, floor, ceiling; /* of the return stack, in bytes from the struct lanes */
	lanes_t took_target;	     /* if so, the start has still to be read from the last event */
	lanes_t byte;		     /* of the log's outcomes, which holds the next */
	lanes_t key_outcomes;
	lanes_t home; /* of the key, in bytes from the memo's first slot */
	const struct branch_event *event[GROUP_LANES];
	const uint8_t *outcomes[GROUP_LANES];
};

/* Lanes that take their transitions side by side. A set of them has a bit for each. */
struct lanes {
	struct lane_group groups[GROUPS];
	struct lane lane[LANES];
	uint32_t running;
	uint32_t missed;	 /* in their last turn */
	unsigned int turn;	 /* the group that goes next */
	unsigned int hash_shift; /* of the memo, when the homes were found */
};

/* @lanes must be all zeros. */
void lanes_init(struct lanes *lanes);

/* Lets a lane run from its position. */
void lanes_enter(struct lanes *lanes, const struct memo *memo, unsigned int number);

/*
 * Takes transitions, with AVX2, until some lane needs more than that: at the end of a run, for
 * example. Returns the number of that lane, which no longer runs and has its position up to date.
 */
unsigned int lanes_run(struct lanes *lanes, struct memo *memo);

/* Brings the position of a running lane up to date, and stops it. */
void lanes_leave(struct lanes *lanes, unsigned int number);

#endif /* PTCOV_DECODE_FAST_LANES_H */
