/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_MACHINE_TIMERS_H
#define PTCOV_EMULATOR_MACHINE_TIMERS_H

/* Interrupts, preemptions, overflows and other events that come after so many instructions. */

#include "emulator/machine/machine.h"

void timers_init(struct machine *machine);

/* Fires one that is due, before @task's next instruction. The task may lose its CPU. */
void timers_fire(struct task *task);

#endif /* PTCOV_EMULATOR_MACHINE_TIMERS_H */
