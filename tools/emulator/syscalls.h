/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_SYSCALLS_H
#define PTCOV_EMULATOR_SYSCALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* The system calls that change what a recording must say. */
enum syscall_kind {
	SYSCALL_OTHER,
	SYSCALL_MMAP,
	SYSCALL_MPROTECT,
	SYSCALL_SHMAT,
	SYSCALL_CLONE,
	SYSCALL_CLONE3,
	SYSCALL_FORK,
	SYSCALL_EXECVE,
	SYSCALL_EXECVEAT,
	SYSCALL_EXIT,
	SYSCALL_EXIT_GROUP,
	SYSCALL_SIGRETURN,
	SYSCALL_PRCTL,
};

struct syscall {
	enum syscall_kind kind;
	uint64_t arguments[3];
	int64_t result;
};

static inline enum syscall_kind syscall_kind(int64_t number, bool is_64_bit)
{
	/* The two ABIs' headers cannot be included together. */
	static const struct {
		int x86_64, i386_abi;
		enum syscall_kind kind;
	} table[] = {
		{ 9, 192, SYSCALL_MMAP },	  { 10, 125, SYSCALL_MPROTECT },
		{ 329, 380, SYSCALL_MPROTECT },	  { 56, 120, SYSCALL_CLONE },
		{ 57, 2, SYSCALL_FORK },	  { 58, 190, SYSCALL_FORK },
		{ 435, 435, SYSCALL_CLONE3 },	  { 59, 11, SYSCALL_EXECVE },
		{ 322, 358, SYSCALL_EXECVEAT },	  { 60, 1, SYSCALL_EXIT },
		{ 231, 252, SYSCALL_EXIT_GROUP }, { 15, 173, SYSCALL_SIGRETURN },
		{ 15, 119, SYSCALL_SIGRETURN },	  { 157, 172, SYSCALL_PRCTL },
		{ 30, 397, SYSCALL_SHMAT },	  { 30, 117, SYSCALL_SHMAT },
	};

	for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++)
		if (number == (is_64_bit ? table[i].x86_64 : table[i].i386_abi))
			return table[i].kind;
	return SYSCALL_OTHER;
}

/* Whether a call that has returned calls for a side-band record. */
static inline bool syscall_has_record(const struct syscall *call)
{
	if (call->result < 0 && call->result > -4096)
		return false;
	if (call->kind == SYSCALL_MMAP || call->kind == SYSCALL_MPROTECT)
		return call->arguments[2] & PROT_EXEC;
	return call->kind == SYSCALL_PRCTL && call->arguments[0] == PR_SET_NAME;
}

#endif /* PTCOV_EMULATOR_SYSCALLS_H */
