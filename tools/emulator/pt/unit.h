/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PT_UNIT_H
#define PTCOV_EMULATOR_PT_UNIT_H

/*
 * The Intel PT hardware of one CPU, which Intel's manual calls the trace unit. Branches, kernel
 * entries and the passing of time go in, and this decides which packets they cause. packets.c
 * encodes those into the unit's buffer, and optional_packets.c adds the kinds that say nothing
 * about control flow.
 */

#include "emulator/code/block.h"
#include "emulator/pt/packets.h"

#define RETURN_STACK_DEPTH 64

enum overflow {
	OVERFLOW_NONE,
	OVERFLOW_DROPPING,
	OVERFLOW_NO_FUP, /* it has ended, but erratum SKD010 dropped the FUP that says where */
};

/* One CPU's trace unit: decides which packets a run of code and of time gives. */
struct unit {
	struct packets packets;
	bool enabled; /* by the driver */
	bool flowing; /* packets follow the code: enabled, and in a traced mode and range */
	bool stopped; /* by a tracestop filter, until the driver starts it again */
	bool in_transaction;
	enum overflow overflow;
	unsigned int dropped_mtcs;
	enum mode mode, announced_mode; /* the latter is 0 if a MODE packet is due */
	const struct filter_ranges *ranges;
	uint64_t address_space; /* for PIP */
	uint64_t next_mtc;

	/* Instructions since the last packet that tells a decoder where the program is. */
	uint64_t unproven;

	uint64_t returns[RETURN_STACK_DEPTH];
	unsigned int return_top, return_depth;

	/* Offsets in the CPU's stream. */
	int64_t discarded; /* where packets.bytes begins */
	int64_t last_psb;  /* -1 before the first */
	int64_t next_psb;
	int64_t kept_from; /* the recording has every byte from here on */
};

void unit_init(struct unit *unit, const struct settings *settings, GRand *random, uint64_t clock);

static inline int64_t unit_offset(const struct unit *unit)
{
	return unit->discarded + unit->packets.bytes->len;
}

/* Whether a decoder of the recording will see what runs now. */
static inline bool unit_proves(const struct unit *unit)
{
	return unit->flowing && !unit->overflow && unit->last_psb >= unit->kept_from;
}

/* The driver starts and stops the unit, from within the kernel. */
void unit_start(struct unit *unit);
void unit_stop(struct unit *unit);

/* The output buffer is full: stop at once, with no packet to say so. */
void unit_halt(struct unit *unit);

/* Lets time pass up to the TSC value @until, unless it has passed already. */
void unit_run_until(struct unit *unit, uint64_t until);

/* The same on an idle CPU, whose clocks send no packets. */
void unit_sleep_until(struct unit *unit, uint64_t until);

static inline void unit_retire(struct unit *unit, unsigned int instructions)
{
	uint64_t until =
		unit->packets.clock + instructions * unit->packets.settings->parameters.cycles;

	unit->unproven += instructions;
	if (until < unit->next_mtc)
		unit->packets.clock = until;
	else
		unit_run_until(unit, until);
}

/* The branch that ends @block went to @to. */
void unit_branch(struct unit *unit, const struct block *block, uint64_t to);

/* The kernel is entered by the instruction at @ip, or by an @interrupt before it. */
void unit_enter_kernel(struct unit *unit, uint64_t ip, bool interrupt);
void unit_leave_kernel(struct unit *unit, uint64_t ip, bool is_64_bit,
		       const struct filter_ranges *ranges);
void unit_switch_task(struct unit *unit, uint64_t address_space);

/* These take effect before the user instruction at @ip. */
void unit_psb_if_due(struct unit *unit, uint64_t ip);
void unit_end_overflow(struct unit *unit, uint64_t ip);

void unit_begin_overflow(struct unit *unit);

#endif /* PTCOV_EMULATOR_PT_UNIT_H */
