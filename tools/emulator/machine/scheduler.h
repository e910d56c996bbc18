/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_MACHINE_SCHEDULER_H
#define PTCOV_EMULATOR_MACHINE_SCHEDULER_H

/* Which task has which CPU, and when. Only CPUs that are in the kernel write records. */

#include "emulator/machine/machine.h"

/* Puts @task on a CPU whose clock is up to date, and returns that. */
struct cpu *schedule(struct task *task);

/* Also returns it to user mode, at @ip. */
void schedule_user(struct task *task, uint64_t ip, bool is_64_bit);

/* Takes the task off @cpu, if it has one, and puts @next there. @next may be NULL. */
void cpu_switch(struct cpu *cpu, struct machine *machine, struct task *next);

/* The task on @cpu executes a system call at @ip, or is interrupted before it. */
void task_enter_kernel(struct task *task, uint64_t ip, bool interrupt);

/* Makes sure that @cpu is in the kernel, or idle. */
void cpu_interrupt(struct cpu *cpu);

/* For a record that @cpu writes now: later than all that has happened on any CPU. */
struct origin cpu_origin(struct cpu *cpu, struct machine *machine, const struct event *event);

/* Starts the trace unit, if the recording wants the task on @cpu traced. */
void cpu_start_trace(struct cpu *cpu, struct machine *machine);

/* Stops it, and reports its bytes in an AUX record with @flags. */
void cpu_stop_trace(struct cpu *cpu, struct machine *machine, uint64_t flags);

#endif /* PTCOV_EMULATOR_MACHINE_SCHEDULER_H */
