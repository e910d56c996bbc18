// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/machine/timers.h"

#include "emulator/machine/scheduler.h"
#include "emulator/machine/session.h"
#include "emulator/pt/optional_packets.h"

#define NEVER UINT64_MAX

/* Means, in instructions. */
#define POLL_EVERY 400
#define EXTRAS_EVERY 100
#define OVERFLOW_LENGTH 300
#define TRUNCATION_LENGTH 5000

static void set(struct machine *machine, enum timer timer, uint64_t delay)
{
	machine->timers[timer] = delay ? machine->instructions + delay : NEVER;
}

static void set_about(struct machine *machine, enum timer timer, uint64_t mean)
{
	set(machine, timer, mean ? random_about(machine->random, mean) : 0);
}

/* The mean time from one firing to the next, or 0 for a timer that does not repeat. */
static uint64_t period(const struct settings *settings, enum timer timer)
{
	switch (timer) {
	case TIMER_POLL:
		return POLL_EVERY;
	case TIMER_INTERRUPT:
		return settings->parameters.interrupt_every;
	case TIMER_PREEMPT:
		return settings->parameters.switch_every;
	case TIMER_SAMPLE:
		/* AUX samples go by bytes of trace instead. */
		if (!settings->sampled_event || settings->request->aux_sample)
			return 0;
		return settings->parameters.sample_every;
	case TIMER_OPTIONAL_PACKET:
		return optional_wanted(settings) ? EXTRAS_EVERY : 0;
	case TIMER_OVERFLOW:
		return settings->parameters.overflow_every;
	case TIMER_TRUNCATE:
		return settings->parameters.truncate_every;
	case TIMER_LOST:
		return settings->parameters.lost_every;
	default:
		return 0;
	}
}

static enum timer earliest(const struct machine *machine)
{
	enum timer first = 0;

	for (enum timer timer = 1; timer < TIMERS; timer++)
		if (machine->timers[timer] < machine->timers[first])
			first = timer;
	return first;
}

void timers_init(struct machine *machine)
{
	for (enum timer timer = 0; timer < TIMERS; timer++)
		set_about(machine, timer, period(machine->settings, timer));
	set(machine, TIMER_ATTACH, machine->settings->parameters.attach_after);
	set(machine, TIMER_KILL, machine->settings->parameters.kill_after);
	machine->next_timer = machine->timers[earliest(machine)];
}

/*
 * Trace is cut only right after a packet that tells a decoder where the program is, so that every
 * correct decoder counts the same instructions. Otherwise @timer waits for another instruction.
 */
static bool may_cut(struct task *task, enum timer timer)
{
	const struct unit *unit = &task->cpu->unit;

	if (!unit->flowing || unit->overflow)
		return false;
	if (unit->unproven)
		set(task->machine, timer, 1);
	return !unit->unproven;
}

static void begin_overflow(struct task *task)
{
	if (!may_cut(task, TIMER_OVERFLOW))
		return;
	unit_begin_overflow(&task->cpu->unit);
	set_about(task->machine, TIMER_OVERFLOW_END, OVERFLOW_LENGTH);
}

static void end_overflows(struct machine *machine)
{
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++)
		if (cpu->task)
			unit_end_overflow(&cpu->unit, cpu->task->ip);
}

static void fill_buffer(struct task *task)
{
	struct cpu *cpu = task->cpu;

	if (!may_cut(task, TIMER_TRUNCATE))
		return;
	unit_halt(&cpu->unit);
	cpu->buffer_full = true;
	task_interrupt(task);
	cpu_stop_trace(cpu, task->machine, PERF_AUX_FLAG_TRUNCATED);
	if (task->machine->timers[TIMER_TRUNCATE_END] == NEVER)
		set_about(task->machine, TIMER_TRUNCATE_END, TRUNCATION_LENGTH);
}

static void drain_full_buffers(struct machine *machine)
{
	session_read_buffers(machine);
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		if (!cpu->buffer_full)
			continue;
		cpu->buffer_full = false;
		cpu_interrupt(cpu);
		cpu_start_trace(cpu, machine);
	}
}

/* The records that are said to be lost are other programs', so the trace stays whole. */
static void lose_records(struct task *task)
{
	struct machine *machine = task->machine;
	struct origin origin;

	task_interrupt(task);
	origin = cpu_origin(task->cpu, machine, machine->events.tracking);
	record_lost(&origin, random_between(machine->random, 1, 100));
}

static void preempt(struct task *task)
{
	cpu_switch(task->cpu, task->machine, NULL);
	if (random_percent(task->machine->random, 5))
		session_read_buffers(task->machine);
}

static void act(struct task *task, enum timer timer)
{
	struct machine *machine = task->machine;

	switch (timer) {
	case TIMER_POLL:
		unit_psb_if_due(&task->cpu->unit, task->ip);
		session_poll(machine, task->cpu);
		break;
	case TIMER_INTERRUPT:
		task_interrupt(task);
		break;
	case TIMER_PREEMPT:
		preempt(task);
		break;
	case TIMER_SAMPLE:
		session_sample(task);
		break;
	case TIMER_OPTIONAL_PACKET:
		optional_write_random(&task->cpu->unit, task->ip);
		break;
	case TIMER_OVERFLOW:
		begin_overflow(task);
		break;
	case TIMER_OVERFLOW_END:
		end_overflows(machine);
		break;
	case TIMER_TRUNCATE:
		fill_buffer(task);
		break;
	case TIMER_TRUNCATE_END:
		drain_full_buffers(machine);
		break;
	case TIMER_LOST:
		lose_records(task);
		break;
	case TIMER_ATTACH:
		session_begin(machine);
		break;
	case TIMER_KILL:
		session_end(machine, true);
		break;
	case TIMERS:
		g_assert_not_reached();
	}
}

void timers_fire(struct task *task)
{
	struct machine *machine = task->machine;
	enum timer timer = earliest(machine);

	set_about(machine, timer, period(machine->settings, timer));
	act(task, timer);
	machine->next_timer = machine->timers[earliest(machine)];
}
