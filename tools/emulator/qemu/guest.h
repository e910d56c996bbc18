/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_GUEST_H
#define PTCOV_EMULATOR_QEMU_GUEST_H

/*
 * Two corrections to the state that qemu gives a program. No plugin call reaches the registers in
 * every release, so they use qemu's CPU state, which translated code keeps in rbp.
 */

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Only for a function that translated code calls directly: its prologue saves that rbp. */
#define GUEST_REGISTERS() (*(void **)__builtin_frame_address(0))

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
 * Before 9.1, qemu enters a 64-bit signal handler with the stack pointer at a multiple of 16, where
 * the ABI wants 8 less. The handler's first aligned SSE store then faults, and ctest dies of that.
 *
 * Call this as a block is entered. If that block begins a handler, its frame moves down by 8
 * bytes. The FPU state stays where it is, since sigreturn finds it through the pointer.
 */
static inline void guest_realign_signal_frame(uint64_t *registers, uint8_t *guest_base)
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

static inline uint64_t guest_word(const void *words, size_t index, bool is_64_bit)
{
	return is_64_bit ? ((const uint64_t *)words)[index] : ((const uint32_t *)words)[index];
}

/*
 * From 8.2 on, qemu offers a vdso of its own, which only makes system calls and which no decoder
 * could find. Call this before the first instruction, to take it out of the auxiliary vector.
 */
static inline void guest_hide_vdso(const void *registers, uint8_t *guest_base, bool is_64_bit)
{
	uint8_t *stack = guest_base + guest_word(registers, QEMU_RSP, is_64_bit);
	/* The vector follows argc, the arguments and the environment, which each end with NULL. */
	size_t i = guest_word(stack, 0, is_64_bit) + 2;

	while (guest_word(stack, i++, is_64_bit))
		;
	for (uint64_t type; (type = guest_word(stack, i, is_64_bit)) != AT_NULL; i += 2)
		if (type == AT_SYSINFO || type == AT_SYSINFO_EHDR)
			stack[i * (is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t))] = AT_IGNORE;
}

#endif /* PTCOV_EMULATOR_QEMU_GUEST_H */
