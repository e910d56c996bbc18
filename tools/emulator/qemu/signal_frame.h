/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_SIGNAL_FRAME_H
#define PTCOV_EMULATOR_QEMU_SIGNAL_FRAME_H

/*
 * Before 9.1, qemu enters a 64-bit signal handler with the stack pointer at a multiple of 16, where
 * the ABI wants 8 less. The handler's first aligned SSE store then faults, and ctest dies of that.
 * No plugin call can write a register in those releases, so this code goes to qemu's CPU state.
 */

#include <stdint.h>
#include <string.h>

/* qemu's CPU state begins with the general registers, in the order of their encoding. */
enum {
	QEMU_RDX = 2,
	QEMU_RSP = 4,
	QEMU_RSI = 6
};

/* The kernel's signal frame: a return address, the ucontext, the siginfo, then the FPU state. */
#define FRAME_UCONTEXT 8
#define FRAME_FPSTATE_POINTER 232
#define FRAME_SIGINFO 312
#define FRAME_SIGINFO_END 440
#define FRAME_FPSTATE 448

/*
 * Call this as a block is entered. If that block begins a handler, its frame moves down by 8
 * bytes. The FPU state stays where it is, since sigreturn finds it through the pointer.
 */
static inline void signal_frame_realign(uint64_t *registers, uint8_t *guest_base)
{
	uint64_t top = registers[QEMU_RSP], fpstate;
	uint8_t *frame = guest_base + top;

	if (__builtin_expect(registers[QEMU_RDX] != top + FRAME_UCONTEXT, 1) ||
	    registers[QEMU_RSI] != top + FRAME_SIGINFO || top % 16)
		return;
	memcpy(&fpstate, frame + FRAME_FPSTATE_POINTER, sizeof(fpstate));
	if (fpstate != top + FRAME_FPSTATE)
		return;
	memmove(frame - 8, frame, FRAME_SIGINFO_END);
	registers[QEMU_RSP] -= 8;
	registers[QEMU_RSI] -= 8;
	registers[QEMU_RDX] -= 8;
}

#endif /* PTCOV_EMULATOR_QEMU_SIGNAL_FRAME_H */
