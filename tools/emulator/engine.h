/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_ENGINE_H
#define PTCOV_EMULATOR_ENGINE_H

#include "emulator/machine/machine.h"
#include "emulator/qemu/locate.h"
#include "emulator/syscalls.h"

/*
 * An engine runs the program, tells the machine what it does, and returns its exit status when it
 * and all its descendants have ended. On failure it sets machine->error.
 */
int ptrace_engine_run(struct machine *machine);
int qemu_engine_run(struct machine *machine, const struct qemu *qemu);

/* Sets machine->error unless it is set already. */
void engine_fail(struct machine *machine, enum error_code code, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/*
 * Tells the machine of a call for which syscall_has_record() holds, while the real task waits. That
 * task keeps the program's address 0 at @guest_base.
 */
void engine_record_syscall(struct task *task, const struct syscall *call, uint64_t guest_base);

/* A field of /proc/TID/status, or NULL. */
char *engine_task_status(pid_t tid, const char *field);

#endif /* PTCOV_EMULATOR_ENGINE_H */
