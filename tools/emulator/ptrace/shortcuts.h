/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PTRACE_SHORTCUTS_H
#define PTCOV_EMULATOR_PTRACE_SHORTCUTS_H

/* Instructions that the tracer carries out itself: to save a step, or because the CPU cannot. */

#include "emulator/code/block.h"

#include <sys/user.h>

/* Where the jump that ends @block will go. False if it ends otherwise, or changes a register. */
bool shortcut_jump(const struct block *block, const struct user_regs_struct *registers,
		   uint64_t *to);

/* The operand of the ptwrite that ends @block. Returns its size, or 0 if it cannot be read. */
size_t shortcut_ptwrite(pid_t tid, const struct block *block,
			const struct user_regs_struct *registers, uint64_t *value);

#endif /* PTCOV_EMULATOR_PTRACE_SHORTCUTS_H */
