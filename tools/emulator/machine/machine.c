// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/machine/machine.h"

#include "base/util.h"
#include "emulator/code/tally.h"
#include "emulator/machine/scheduler.h"
#include "emulator/machine/session.h"
#include "emulator/machine/timers.h"

#include <unistd.h>

/* About a day after boot. */
#define FIRST_TSC 0x1000000000000

static int compare_tids(const void *a, const void *b)
{
	return COMPARE(GPOINTER_TO_INT(a), GPOINTER_TO_INT(b));
}

bool machine_init(struct machine *machine, const struct settings *settings, GError **error)
{
	*machine = (struct machine){
		.settings = settings,
		.random = g_rand_new_with_seed(settings->parameters.seed),
		.blocks = blocks_new(),
		.binaries = binaries_new(),
		.tasks = g_tree_new(compare_tids),
		.cpus = g_new0(struct cpu, settings->parameters.cpus),
		.unwatched = g_string_new(NULL),
	};
	machine->cpus_end = machine->cpus + settings->parameters.cpus;
	machine->now = FIRST_TSC + g_rand_int(machine->random);
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		cpu->index = cpu - machine->cpus;
		cpu->records = g_string_new(NULL);
		unit_init(&cpu->unit, settings, machine->random, machine->now);
	}
	events_init(&machine->events, settings);
	timers_init(machine);
	return session_open(machine, error);
}

void machine_clear(struct machine *machine)
{
	output_clear(&machine->output);
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		g_string_free(cpu->unit.packets.bytes, TRUE);
		g_string_free(cpu->records, TRUE);
	}
	g_free(machine->cpus);
	g_string_free(machine->unwatched, TRUE);
	g_tree_unref(machine->tasks);
	g_hash_table_unref(machine->blocks);
	g_hash_table_unref(machine->binaries);
	g_rand_free(machine->random);
	g_clear_error(&machine->error);
}

bool machine_finish(struct machine *machine, GError **error)
{
	const char *tally = machine->settings->request->tally;

	if (!machine->error && !machine->recording && machine->output.stream)
		return fail(error, ERROR_EMPTY,
			    "%s: ended before recording began; lower attach-after",
			    machine->settings->request->command[0]);
	if (!machine->error)
		session_end(machine, false);
	if (machine->error) {
		g_propagate_error(error, g_steal_pointer(&machine->error));
		return false;
	}
	return !tally || tally_write(machine->blocks, tally, error);
}

static void process_clear(void *process)
{
	g_array_unref(((struct process *)process)->mappings);
}

/* A copy of @parent, or an empty one. */
static struct process *process_new(const struct process *parent)
{
	struct process *process = parent ? g_rc_box_dup(sizeof(*parent), (void *)parent)
					 : g_rc_box_new0(struct process);

	process->mappings = parent ? g_array_copy(parent->mappings)
				   : g_array_new(FALSE, FALSE, sizeof(struct mapping));
	process->has_had_threads = false;
	return process;
}

static struct task *task_new(struct machine *machine, struct task_id id, struct task_id parent,
			     const char *comm)
{
	struct task *task = g_new0(struct task, 1);

	task->machine = machine;
	task->id = task->recorded = id;
	task->parent = parent;
	g_strlcpy(task->comm, comm, sizeof(task->comm));
	g_tree_insert(machine->tasks, GINT_TO_POINTER(id.tid), task);
	return task;
}

struct task *machine_start(struct machine *machine, int32_t pid)
{
	struct task *task = task_new(machine, (struct task_id){ pid, pid },
				     (struct task_id){ getpid(), getpid() }, "perf-exec");

	task->process = process_new(NULL);
	machine->first_task = task;
	machine->first_pid = pid;
	/* A task's own events start at its exec, when it has a CPU already. */
	if (!machine->settings->system_wide)
		schedule(task);
	if (!machine->settings->parameters.attach_after)
		session_begin(machine);
	return task;
}

static struct origin tracking_origin(struct task *task)
{
	task_interrupt(task);
	return cpu_origin(schedule(task), task->machine, task->machine->events.tracking);
}

struct task *task_fork(struct task *parent, struct task_id id)
{
	const struct origin origin = tracking_origin(parent);
	struct machine *machine = parent->machine;
	struct task *child = task_new(machine, id, parent->recorded, parent->comm);

	if (id.pid == parent->id.pid) {
		child->process = g_rc_box_acquire(parent->process);
		child->process->has_had_threads = true;
		child->recorded.pid = parent->recorded.pid;
	} else {
		child->process = process_new(parent->process);
		child->recorded.pid = child->recorded.tid = machine->free_pid ?: id.pid;
		machine->free_pid = 0;
	}
	record_task(&origin, PERF_RECORD_FORK, child->recorded, child->parent);
	return child;
}

static void write_comm(struct task *task, const char *comm, bool exec)
{
	const struct origin origin = tracking_origin(task);

	g_strlcpy(task->comm, comm, sizeof(task->comm));
	record_comm(&origin, task->comm, exec);
}

void task_exec(struct task *task, const char *comm)
{
	struct machine *machine = task->machine;

	/* Any thread that calls exec becomes the leader. */
	if (task->id.tid != task->id.pid) {
		if (task->cpu)
			cpu_switch(task->cpu, machine, NULL);
		g_tree_remove(machine->tasks, GINT_TO_POINTER(task->id.tid));
		task->id.tid = task->id.pid;
		task->recorded.tid = task->recorded.pid;
		g_tree_insert(machine->tasks, GINT_TO_POINTER(task->id.tid), task);
	}
	write_comm(task, comm, true);
	unit_switch_task(&task->cpu->unit, task->id.pid);
	g_rc_box_release_full(task->process, process_clear);
	task->process = process_new(NULL);
}

void task_rename(struct task *task, const char *comm)
{
	write_comm(task, comm, false);
}

void task_exit(struct task *task)
{
	struct machine *machine = task->machine;
	struct origin origin;

	task_interrupt(task);
	if (!machine->settings->system_wide)
		cpu_stop_trace(schedule(task), machine, 0);
	origin = tracking_origin(task);
	record_task(&origin, PERF_RECORD_EXIT, task->recorded, task->parent);
	task->exited = true;
	cpu_switch(task->cpu, machine, NULL);

	machine->latest = NULL;
	if (machine->settings->parameters.reuse_pids && !task->process->has_had_threads)
		machine->free_pid = task->recorded.pid;
	if (machine->first_task == task)
		machine->first_task = NULL;
	g_tree_remove(machine->tasks, GINT_TO_POINTER(task->id.tid));
	g_rc_box_release_full(task->process, process_clear);
	g_free(task);
}

void task_map(struct task *task, struct mapping mapping)
{
	struct machine *machine = task->machine;
	const struct origin origin = tracking_origin(task);

	mapping.binary = binaries_get(machine->binaries, task->id.tid, &mapping);
	if (++machine->mmap_count == machine->settings->parameters.lose_mmap) {
		record_lost(&origin, 1);
		mapping.unrecorded = true;
	} else {
		record_mmap(&origin, &mapping);
	}
	mappings_insert(task->process->mappings, &mapping);
	filters_place(&machine->settings->filters, &mapping, &task->process->ranges);
}

struct block *task_block(const struct task *task, uint64_t address, const uint8_t *bytes,
			 size_t size, bool is_64_bit)
{
	const struct code code = { address, bytes, size, is_64_bit,
				   mappings_find(task->process->mappings, address) };

	return blocks_get(task->machine->blocks, &code);
}

static inline void retire(struct task *task, struct block *block, unsigned int first,
			  unsigned int end)
{
	struct unit *unit = &task->cpu->unit;

	task->machine->instructions += end - first;
	tally_run(block, unit_proves(unit), first, end);
	unit_retire(unit, end - first);
}

/* Fires the timers that fall within the first @length instructions. Returns how many have run. */
static unsigned int run_to_last_timer(struct task *task, struct block *block, unsigned int length)
{
	struct machine *machine = task->machine;
	unsigned int done = 0;

	for (;;) {
		uint64_t until_timer = machine->next_timer - machine->instructions;

		if (machine->running != task)
			schedule_user(task, block_instruction(block, done), block->is_64_bit);
		if (until_timer >= length - done)
			return done;
		retire(task, block, done, done + until_timer);
		done += until_timer;
		task->ip = block_instruction(block, done);
		timers_fire(task);
	}
}

static inline void run(struct task *task, struct block *block, unsigned int length)
{
	struct machine *machine = task->machine;
	unsigned int done = 0;

	if (machine->running != task || machine->next_timer - machine->instructions < length)
		done = run_to_last_timer(task, block, length);
	retire(task, block, done, length);
}

void task_run_part(struct task *task, struct block *block, unsigned int length)
{
	if (!length)
		return;
	run(task, block, length);
	task->ip = block_instruction(block, length);
}

void task_run(struct task *task, struct block *block, uint64_t to)
{
	run(task, block, block->length);
	task->ip = to;
	if (block->end >= END_CONDITIONAL) {
		struct unit *unit = &task->cpu->unit;

		block->counts[unit_proves(unit)].taken += to != block->next_address;
		unit_branch(unit, block, to);
	} else if (block->end == END_KERNEL) {
		task_enter_kernel(task, block_last_instruction(block), false);
	}
}
