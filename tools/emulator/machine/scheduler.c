// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/machine/scheduler.h"

#define IDLE_TASK ((struct task_id){ 0, 0 })
#define RELEASED_TASK ((struct task_id){ -1, -1 })

/* A record lies this far from user code, so that MTC packets can order the two. */
#define RECORD_MARGIN TICKS_PER_MICROSECOND

static void spend(struct cpu *cpu, uint64_t least, uint64_t most)
{
	struct packets *packets = &cpu->unit.packets;

	unit_run_until(&cpu->unit, packets->clock + random_between(packets->random, least, most));
}

static void catch_up(struct cpu *cpu, uint64_t until)
{
	if (cpu->task || until < cpu->unit.packets.clock + 10 * TICKS_PER_MICROSECOND)
		unit_run_until(&cpu->unit, until);
	else
		unit_sleep_until(&cpu->unit, until);
}

static void note_time(struct machine *machine, const struct cpu *cpu)
{
	if (cpu)
		machine->now = MAX(machine->now, cpu->unit.packets.clock);
}

static void advance_to_now(struct cpu *cpu, struct machine *machine)
{
	if (machine->latest)
		note_time(machine, machine->latest->cpu);
	catch_up(cpu, machine->now);
}

static bool is_watched(const struct cpu *cpu, const struct machine *machine)
{
	return machine->recording && (!machine->settings->request->per_thread || !cpu->index);
}

struct origin cpu_origin(struct cpu *cpu, struct machine *machine, const struct event *event)
{
	advance_to_now(cpu, machine);
	spend(cpu, TICKS_PER_MICROSECOND / 10, TICKS_PER_MICROSECOND / 2);
	note_time(machine, cpu);
	machine->last_record = machine->now;
	machine->running = NULL;
	machine->unread_records++;
	g_string_truncate(machine->unwatched, 0);
	return (struct origin){
		.out = is_watched(cpu, machine) ? cpu->records : machine->unwatched,
		.event = event,
		.task = cpu->task ? cpu->task->recorded : IDLE_TASK,
		.cpu = cpu->index,
		.tsc = machine->now,
	};
}

void task_enter_kernel(struct task *task, uint64_t ip, bool interrupt)
{
	task->in_user_mode = false;
	task->machine->running = NULL;
	unit_enter_kernel(&task->cpu->unit, ip, interrupt);
	spend(task->cpu, RECORD_MARGIN, RECORD_MARGIN * 3 / 2);
	note_time(task->machine, task->cpu);
}

void task_interrupt(struct task *task)
{
	if (task->in_user_mode)
		task_enter_kernel(task, task->ip, true);
}

void cpu_interrupt(struct cpu *cpu)
{
	if (cpu->task)
		task_interrupt(cpu->task);
}

/* With -a or -C the event belongs to the CPU, and no switch stops it. */
static bool traces_whole_cpus(const struct machine *machine)
{
	return machine->settings->system_wide && !machine->settings->request->cgroup;
}

/* Each task has its own copy of an inherited event, which announces its first start on a CPU. */
static bool starts_first_time(struct cpu *cpu, const struct machine *machine)
{
	bool first = cpu->unit.last_psb < 0;

	if (!machine->settings->system_wide) {
		first = !cpu->task->has_started_on[cpu->index];
		cpu->task->has_started_on[cpu->index] = true;
	}
	return first;
}

void cpu_start_trace(struct cpu *cpu, struct machine *machine)
{
	if (cpu->unit.enabled || cpu->buffer_full || !machine->recording ||
	    !machine->settings->traced_cpus[cpu->index] ||
	    !(cpu->task || traces_whole_cpus(machine)))
		return;
	if (starts_first_time(cpu, machine)) {
		const struct origin origin = cpu_origin(cpu, machine, machine->events.pt);

		record_itrace_start(&origin);
	}
	advance_to_now(cpu, machine);
	spend(cpu, TICKS_PER_MICROSECOND / 10, TICKS_PER_MICROSECOND / 2);
	unit_start(&cpu->unit);
}

void cpu_stop_trace(struct cpu *cpu, struct machine *machine, uint64_t flags)
{
	uint64_t buffer_size = machine->settings->aux_size;
	struct origin origin;

	if (cpu->unit.enabled) {
		advance_to_now(cpu, machine);
		unit_stop(&cpu->unit);
	}
	if (cpu->reported == unit_offset(&cpu->unit))
		return;
	origin = cpu_origin(cpu, machine, machine->events.pt);
	if (settings_windowed(machine->settings))
		record_aux(&origin, unit_offset(&cpu->unit) % buffer_size, buffer_size,
			   PERF_AUX_FLAG_OVERWRITE);
	else
		record_aux(&origin, cpu->reported, unit_offset(&cpu->unit) - cpu->reported, flags);
	cpu->reported = unit_offset(&cpu->unit);
}

static struct task_id id_of(const struct task *task)
{
	if (!task)
		return IDLE_TASK;
	/* A thread that has exited has no ids left by its last switch. */
	return task->exited && task->id.tid != task->id.pid ? RELEASED_TASK : task->recorded;
}

/* The task on @cpu is about to give way to @other, or has just taken over from it. */
static void write_switch(struct cpu *cpu, struct machine *machine, bool out,
			 const struct task *other)
{
	enum switch_mode mode = machine->settings->parameters.switch_mode;
	uint16_t misc = out ? PERF_RECORD_MISC_SWITCH_OUT : 0;
	struct origin origin = cpu_origin(cpu, machine, machine->events.switches);
	const struct task_id other_id = id_of(other);

	if (mode == SWITCHES_TRACEPOINT && out) {
		record_sched_switch(&origin, other_id);
	} else if (mode == SWITCHES_TASK && cpu->task && !cpu->task->exited) {
		record_switch(&origin, misc, NULL);
	} else if (mode == SWITCHES_CPU_WIDE) {
		origin.task = id_of(cpu->task);
		record_switch(&origin, misc, &other_id);
	}
}

/* The kernel may swap two tasks of one traced family without stopping their events. */
static bool keeps_tracing(const struct cpu *cpu, struct machine *machine, const struct task *next)
{
	const struct settings *settings = machine->settings;

	if (traces_whole_cpus(machine))
		return true;
	if (!cpu->task || !next || settings->parameters.switch_mode == SWITCHES_NONE)
		return false;
	/* Without MTC nothing would date the switch, and the tally could not be met. */
	if (!(settings->config & CONFIG_MTC) && cpu->task->process != next->process)
		return false;
	return random_percent(machine->random, 70);
}

void cpu_switch(struct cpu *cpu, struct machine *machine, struct task *next)
{
	struct task *previous = cpu->task;

	cpu_interrupt(cpu);
	write_switch(cpu, machine, true, next);
	if (!keeps_tracing(cpu, machine, next))
		cpu_stop_trace(cpu, machine, 0);
	if (previous)
		previous->cpu = NULL;
	cpu->task = next;
	if (next)
		next->cpu = next->last_cpu = cpu;
	unit_switch_task(&cpu->unit, id_of(next).pid);

	/* Tracing restarts before the record that names the new task. */
	cpu_start_trace(cpu, machine);
	spend(cpu, TICKS_PER_MICROSECOND / 3, TICKS_PER_MICROSECOND * 3);
	write_switch(cpu, machine, false, previous);
}

static struct cpu *choose_cpu(const struct task *task, struct cpu *vacated)
{
	struct machine *machine = task->machine;
	const struct parameters *parameters = &machine->settings->parameters;

	if (machine->settings->request->per_thread)
		return &machine->cpus[task != machine->first_task];
	if (task->last_cpu && !random_percent(machine->random, parameters->migrate))
		return task->last_cpu;
	if (vacated && g_rand_boolean(machine->random))
		return vacated;
	return &machine->cpus[random_between(machine->random, 0, parameters->cpus - 1)];
}

struct cpu *schedule(struct task *task)
{
	struct machine *machine = task->machine;
	struct task *other = machine->latest == task ? NULL : machine->latest;
	/* A task that has fallen silent in the kernel is taken to be asleep. */
	struct cpu *vacated = other && !other->in_user_mode ? other->cpu : NULL;
	struct cpu *cpu = task->cpu ?: choose_cpu(task, vacated);

	if (other)
		note_time(machine, other->cpu);
	machine->running = NULL;
	if (vacated && vacated != cpu)
		cpu_switch(vacated, machine, NULL);
	if (!task->cpu)
		cpu_switch(cpu, machine, task);
	machine->latest = task;
	return cpu;
}

void schedule_user(struct task *task, uint64_t ip, bool is_64_bit)
{
	struct machine *machine = task->machine;
	struct cpu *cpu = schedule(task);

	/* The task may be about to run code that another has only just mapped. */
	catch_up(cpu, machine->last_record + RECORD_MARGIN);
	if (!task->in_user_mode)
		unit_leave_kernel(&cpu->unit, ip, is_64_bit, &task->process->ranges);
	task->in_user_mode = true;
	task->ip = ip;
	machine->running = task;
}
