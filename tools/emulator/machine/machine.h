/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_MACHINE_MACHINE_H
#define PTCOV_EMULATOR_MACHINE_MACHINE_H

/*
 * The emulated machine. An engine reports what each task of the real program does, one step at a
 * time; the machine gives that a CPU and a time, and adds interrupts, switches and loss at random.
 */

#include "emulator/perfdata/output.h"
#include "emulator/pt/unit.h"

struct process {
	GArray *mappings; /* the executable ones */
	struct filter_ranges ranges;
	bool has_had_threads;
};

struct task {
	struct machine *machine;
	struct task_id id;
	struct task_id recorded, parent; /* the ids in the records */
	char comm[COMM_SIZE];
	struct process *process; /* shared between threads, with a reference count */
	struct cpu *cpu;	 /* NULL while it does not run */
	struct cpu *last_cpu;
	bool in_user_mode, exited;
	uint64_t ip; /* in user mode, its next instruction */
	bool has_started_on[MAX_CPUS];
};

struct cpu {
	struct unit unit;
	unsigned int index;
	struct task *task;  /* or NULL if idle */
	GString *records;   /* that perf has yet to read */
	int64_t reported;   /* the end of the trace that AUX records cover */
	int64_t window_end; /* where the next snapshot or AUX sample is due */
	bool buffer_full;
};

enum timer {
	TIMER_POLL,
	TIMER_INTERRUPT,
	TIMER_PREEMPT,
	TIMER_SAMPLE,
	TIMER_OPTIONAL_PACKET,
	TIMER_OVERFLOW,
	TIMER_OVERFLOW_END,
	TIMER_TRUNCATE,
	TIMER_TRUNCATE_END,
	TIMER_LOST,
	TIMER_ATTACH,
	TIMER_KILL,
	TIMERS
};

struct machine {
	const struct settings *settings;
	struct events events;
	struct output output;
	GRand *random;
	GHashTable *blocks, *binaries;
	GTree *tasks; /* by tid */
	struct cpu *cpus, *cpus_end;
	struct task *first_task; /* NULL once it has exited */
	int32_t first_pid;
	int32_t free_pid; /* to reuse, or 0 */

	struct task *latest;  /* the task that did something last */
	struct task *running; /* the same, if it is in user mode and its CPU is up to date */
	uint64_t now;	      /* no clock is ahead of this, but that of the latest task's CPU */
	uint64_t last_record; /* the TSC of the newest side-band record */

	/* Timers count instructions. */
	uint64_t instructions, next_timer;
	uint64_t timers[TIMERS];

	bool recording;
	GString *unwatched; /* takes the records that perf would not see */
	size_t unread_records;
	uint64_t mmap_count;
	unsigned int file_count;
	GError *error; /* once set, the engine is to kill the program */
};

/* Call machine_clear() whether or not this succeeds. */
bool machine_init(struct machine *machine, const struct settings *settings, GError **error);
void machine_clear(struct machine *machine);

/* Call when every task has exited. */
bool machine_finish(struct machine *machine, GError **error);

/* The program's first task, just before its exec. */
struct task *machine_start(struct machine *machine, int32_t pid);

struct task *task_fork(struct task *parent, struct task_id id);
void task_exec(struct task *task, const char *comm);
void task_rename(struct task *task, const char *comm);
void task_exit(struct task *task);

/* Code was mapped. @mapping needs no binary, but the real task must still be there. */
void task_map(struct task *task, struct mapping mapping);

/* The block that starts with these bytes, or NULL. */
struct block *task_block(const struct task *task, uint64_t address, const uint8_t *bytes,
			 size_t size, bool is_64_bit);

/* All of @block ran, and control went to @to, which means nothing if that is the kernel. */
void task_run(struct task *task, struct block *block, uint64_t to);

/* Only the first @length instructions ran, and not the last. */
void task_run_part(struct task *task, struct block *block, unsigned int length);

/* The task enters the kernel before its next instruction, unless it is there already. */
void task_interrupt(struct task *task);

#endif /* PTCOV_EMULATOR_MACHINE_MACHINE_H */
