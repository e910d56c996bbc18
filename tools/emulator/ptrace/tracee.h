/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PTRACE_TRACEE_H
#define PTCOV_EMULATOR_PTRACE_TRACEE_H

/*
 * The ptrace engine, which runs the program on the real CPU. tracer.c waits for the threads and
 * lets one of them run at a time. This file moves that thread forward a block at a time, with a
 * hardware breakpoint or by single steps, and tells the machine what it ran.
 */

#include "emulator/engine.h"

#include <sys/user.h>

struct tracee {
	pid_t tid;
	struct task *task; /* NULL until its parent's fork is seen, and again after its exit */
	struct user_regs_struct registers;
	struct block *block; /* the one that it is in, if known; not yet told to the machine */
	unsigned int done;   /* instructions of it that have run */
	uint64_t breakpoint;
	bool lacks_breakpoints;
	bool started;	       /* its first stop has been seen */
	bool in_syscall;       /* between the entry and the exit stop */
	bool entering_handler; /* the next trap is at a signal handler's first instruction */
	bool is_64_bit;
	int signal; /* to deliver */
	struct syscall call;
};

/* Lets a stopped thread go on, until the end of its block at the latest. */
void tracee_resume(struct tracee *tracee);

/* One of these takes each stop. */
void tracee_at_syscall(struct tracee *tracee);
void tracee_at_signal(struct tracee *tracee, int signal);
void tracee_at_exec(struct tracee *tracee);
void tracee_at_exit(struct tracee *tracee);

#endif /* PTCOV_EMULATOR_PTRACE_TRACEE_H */
