/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_FOLLOWER_H
#define PTCOV_EMULATOR_QEMU_FOLLOWER_H

/* Works out, from the blocks that a thread enters under qemu, how each of them ended. */

#include "emulator/engine.h"
#include "emulator/qemu/channel.h"

struct follower {
	struct task *task; /* NULL if the slot has no live thread */
	pid_t pid;	   /* 0 if the slot is free */
	bool is_64_bit;
	uint64_t guest_base;
	enum syscall_kind last_call;
	uint64_t steps; /* taken so far */

	struct block *block; /* entered last, and not yet told to the machine */
	uint32_t started;    /* instructions begun before it */

	/* For each signal handler that is running: the instruction that it held up, or NULL. */
	GPtrArray *held_up;
	bool resuming; /* after sigreturn, @block is that instruction */
};

/* Takes those of @steps, numbered from @first, that are new. @blocks is indexed by their ids. */
void follower_take(struct follower *follower, const GPtrArray *blocks, const struct step *steps,
		   uint64_t first, size_t count);

void follower_syscall(struct follower *follower, enum syscall_kind kind);

/* The thread is dead, with its count of instructions at @started. */
void follower_end(struct follower *follower, uint32_t started);

#endif /* PTCOV_EMULATOR_QEMU_FOLLOWER_H */
