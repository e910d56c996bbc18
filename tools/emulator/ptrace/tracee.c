// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/ptrace/tracee.h"

#include "base/array.h"
#include "emulator/pt/optional_packets.h"
#include "emulator/ptrace/shortcuts.h"

#include <linux/audit.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

#define CODE_SEGMENT_32 0x23
#define CODE_WINDOW 160
#define DR7_ENABLE_FIRST 1
#define SYSCALL_INSTRUCTION_SIZE 2
/* The kernel's own ERESTARTSYS to ERESTART_RESTARTBLOCK. */
#define FIRST_RESTART_ERROR 512
#define LAST_RESTART_ERROR 516
/* The most jumps that the tracer carries out in a row. A loop of jumps must still get signals. */
#define MAX_SHORTCUTS 4

static bool read_registers(struct tracee *tracee)
{
	return !ptrace(PTRACE_GETREGS, tracee->tid, NULL, &tracee->registers);
}

static bool poke_user(const struct tracee *tracee, size_t offset, uint64_t value)
{
	return !ptrace(PTRACE_POKEUSER, tracee->tid, offset, value);
}

/* A call that a signal broke off runs again, unless a handler comes first. */
static uint64_t next_instruction(const struct tracee *tracee)
{
	const struct user_regs_struct *registers = &tracee->registers;
	uint64_t failure = tracee->is_64_bit ? -registers->rax : (uint32_t)-registers->rax;

	if ((int32_t)registers->orig_rax >= 0 && failure >= FIRST_RESTART_ERROR &&
	    failure <= LAST_RESTART_ERROR)
		return registers->rip - SYSCALL_INSTRUCTION_SIZE;
	return registers->rip;
}

static void find_block(struct tracee *tracee)
{
	bool is_64_bit = tracee->registers.cs != CODE_SEGMENT_32;
	uint8_t bytes[CODE_WINDOW];
	uint64_t ip;

	/* A far jump between modes: the way through the kernel announces the new one. */
	if (is_64_bit != tracee->is_64_bit)
		task_interrupt(tracee->task);
	tracee->is_64_bit = is_64_bit;
	ip = next_instruction(tracee);
	tracee->block = task_block(tracee->task, ip, bytes,
				   memory_read(tracee->tid, ip, bytes, sizeof(bytes)), is_64_bit);
	tracee->done = 0;
}

static void finish_block(struct tracee *tracee, uint64_t to)
{
	task_run(tracee->task, g_steal_pointer(&tracee->block), to);
}

/* The thread leaves its block midway. */
static void abandon_block(struct tracee *tracee)
{
	if (tracee->block)
		task_run_part(tracee->task, g_steal_pointer(&tracee->block), tracee->done);
	task_interrupt(tracee->task);
}

/* Brings @done up to the instruction pointer. A block has one path, so that is all it takes. */
static void locate(struct tracee *tracee)
{
	const struct block *block = tracee->block;

	for (unsigned int i = tracee->done; block && i < block->length; i++)
		if (block_instruction(block, i) == tracee->registers.rip)
			tracee->done = i;
	if (block && block->end <= END_PTWRITE && tracee->registers.rip == block->next_address)
		finish_block(tracee, block->next_address);
}

static bool at_last_instruction(const struct tracee *tracee)
{
	return tracee->block && tracee->done + 1 == tracee->block->length;
}

static bool take_shortcut(struct tracee *tracee)
{
	const struct block *block = tracee->block;
	uint64_t to, value;
	size_t size;

	if (shortcut_jump(block, &tracee->registers, &to)) {
		finish_block(tracee, to);
	} else if (block->end == END_PTWRITE) {
		size = shortcut_ptwrite(tracee->tid, block, &tracee->registers, &value);
		if (!size)
			return false;
		to = block->next_address;
		finish_block(tracee, to);
		optional_ptwrite(&tracee->task->cpu->unit, block_last_instruction(block), value,
				 size);
	} else {
		return false;
	}
	tracee->registers.rip = to;
	poke_user(tracee, offsetof(struct user, regs.rip), to);
	find_block(tracee);
	return true;
}

/* Uses a debug register, which belongs to one thread and leaves the code as it is. */
static bool set_breakpoint(struct tracee *tracee, uint64_t address)
{
	if (tracee->lacks_breakpoints ||
	    !poke_user(tracee, offsetof(struct user, u_debugreg[0]), address) ||
	    (!tracee->breakpoint &&
	     !poke_user(tracee, offsetof(struct user, u_debugreg[7]), DR7_ENABLE_FIRST))) {
		tracee->lacks_breakpoints = true;
		return false;
	}
	tracee->breakpoint = address;
	return true;
}

/* Whether the thread can run freely: to a breakpoint that this sets, or into the kernel. */
static bool may_run_freely(struct tracee *tracee)
{
	const struct block *block = tracee->block;
	uint64_t stop;

	if (!block)
		return false;
	if (block->end == END_KERNEL && (block->binary || at_last_instruction(tracee)))
		return true;
	/* Code with no file behind it may rewrite itself, and miss the breakpoint. */
	if (!block->binary)
		return false;
	if (block->end > END_REPEAT && tracee->done + 2 >= block->length)
		return false;
	stop = block->end <= END_REPEAT ? block->next_address : block_last_instruction(block);
	return stop == tracee->breakpoint || set_breakpoint(tracee, stop);
}

static void prepare(struct tracee *tracee)
{
	if (!tracee->block && read_registers(tracee))
		find_block(tracee);
	/* A shortcut must not move the place where a pending signal strikes. */
	for (int i = 0; !tracee->signal && at_last_instruction(tracee); i++)
		if ((i >= MAX_SHORTCUTS && tracee->block->end != END_PTWRITE) ||
		    !take_shortcut(tracee))
			break;
}

void tracee_resume(struct tracee *tracee)
{
	bool freely = tracee->in_syscall;

	if (!freely && !tracee->entering_handler) {
		prepare(tracee);
		freely = may_run_freely(tracee);
	}
	/* If the thread was killed meanwhile, wait() will say so. */
	ptrace(freely ? PTRACE_SYSCALL : PTRACE_SINGLESTEP, tracee->tid, NULL, tracee->signal);
	tracee->signal = 0;
}

static void fail_to_follow(struct tracee *tracee)
{
	engine_fail(tracee->task->machine, ERROR_UNSUPPORTED,
		    "%s: cannot follow the code near 0x%llx, which is unreadable, unknown or "
		    "rewrites itself; try --engine qemu",
		    tracee->task->comm, tracee->registers.rip);
}

void tracee_at_syscall(struct tracee *tracee)
{
	struct __ptrace_syscall_info info;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(info), &info) < 0)
		return;
	tracee->in_syscall = info.op == PTRACE_SYSCALL_INFO_ENTRY;
	if (!tracee->in_syscall) {
		tracee->call.result = info.exit.rval;
		if (syscall_has_record(&tracee->call))
			engine_record_syscall(tracee->task, &tracee->call, 0);
	} else if (tracee->block && tracee->block->end == END_KERNEL) {
		tracee->call.kind = syscall_kind(info.entry.nr, info.arch == AUDIT_ARCH_X86_64);
		memcpy(tracee->call.arguments, info.entry.args, sizeof(tracee->call.arguments));
		finish_block(tracee, 0);
	} else {
		fail_to_follow(tracee);
	}
}

static void at_step(struct tracee *tracee)
{
	const struct block *block = tracee->block;
	uint64_t ip = tracee->registers.rip;

	if (!block) {
		fail_to_follow(tracee);
	} else if (at_last_instruction(tracee) && block->end >= END_CONDITIONAL) {
		finish_block(tracee, ip);
	} else if (ip == block_instruction(block, tracee->done) ||
		   ip == block_instruction(block, tracee->done + 1)) {
		locate(tracee);
	} else {
		fail_to_follow(tracee);
	}
}

static bool has_handler(pid_t tid, int signal)
{
	g_autofree char *caught = engine_task_status(tid, "SigCgt");

	return caught && g_ascii_strtoull(caught, NULL, 16) >> (signal - 1) & 1;
}

static void at_real_signal(struct tracee *tracee, int signal, int code)
{
	const struct block *block = tracee->block;

	/* Unlike a fault, int3 has run when its signal comes. */
	if (block && block->end == END_KERNEL && code == SI_KERNEL && signal == SIGTRAP)
		finish_block(tracee, 0);
	locate(tracee);
	tracee->signal = signal;
	if (has_handler(tracee->tid, signal)) {
		abandon_block(tracee);
		tracee->entering_handler = true;
	}
}

void tracee_at_signal(struct tracee *tracee, int signal)
{
	bool was_entering = tracee->entering_handler;
	siginfo_t info;

	if (!read_registers(tracee) || ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info))
		return;
	tracee->entering_handler = false;
	if (signal != SIGTRAP || info.si_code <= 0 || info.si_code == SI_KERNEL) {
		at_real_signal(tracee, signal, info.si_code);
		return;
	}
	if (info.si_code == TRAP_HWBKPT)
		locate(tracee);
	else if (!was_entering)
		at_step(tracee);
	if (!tracee->block)
		find_block(tracee);
}

void tracee_at_exec(struct tracee *tracee)
{
	g_autoptr(GArray) mappings = mappings_read(tracee->tid);
	g_autofree char *comm = engine_task_status(tracee->tid, "Name");

	task_exec(tracee->task, comm ?: "");
	FOR_EACH(const struct mapping, mapping, mappings)
		if (mapping->protection & PROT_EXEC && strcmp(mapping->path, "[vsyscall]") != 0)
			task_map(tracee->task, *mapping);
	tracee->breakpoint = 0;
	tracee->in_syscall = true;
}

void tracee_at_exit(struct tracee *tracee)
{
	if (!tracee->task)
		return;
	if (read_registers(tracee))
		locate(tracee);
	abandon_block(tracee);
	task_exit(g_steal_pointer(&tracee->task));
}
