/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_MACHINE_SESSION_H
#define PTCOV_EMULATOR_MACHINE_SESSION_H

/* What perf record does: start the events, and copy their buffers to the file now and then. */

#include "emulator/machine/machine.h"

bool session_open(struct machine *machine, GError **error);

/* Starts recording the tasks that there are now. */
void session_begin(struct machine *machine);

/* Does what is due, given how much @cpu has traced. It may interrupt tasks, or switch them out. */
void session_poll(struct machine *machine, struct cpu *cpu);

/* One round: copies every record, and all trace that an AUX record has reported. */
void session_read_buffers(struct machine *machine);

/* The second event overflows on the running task. */
void session_sample(struct task *task);

/* Does nothing if the recording has ended already. */
void session_end(struct machine *machine, bool killed);

#endif /* PTCOV_EMULATOR_MACHINE_SESSION_H */
