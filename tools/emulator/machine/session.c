// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/machine/session.h"

#include "base/array.h"
#include "emulator/machine/scheduler.h"

/* The libperf of Linux 5.15 does not have this type yet. */
#define RECORD_FINISHED_INIT 82
#define RECORDS_PER_ROUND 4000
/* A record has a 16-bit size. */
#define MAX_SAMPLED_BYTES (60 << 10)

bool session_open(struct machine *machine, GError **error)
{
	const struct record_request *request = machine->settings->request;
	const struct metadata metadata = {
		.settings = machine->settings,
		.events = &machine->events,
		.binaries = machine->binaries,
	};
	/* perf appends the date and time; a number of the same width sorts the same way. */
	g_autofree char *path =
		request->switch_output
			? g_strdup_printf("%s.%016u", request->output, ++machine->file_count)
			: g_strdup(request->output);

	return output_open(&machine->output, path, &metadata, error);
}

static void describe_task(const struct task *task, struct origin *origin)
{
	const GArray *mappings = task->process->mappings;

	if (task->machine->settings->request->per_thread && task != task->machine->first_task)
		return;
	origin->task = task->recorded;
	if (mappings->len)
		record_task(origin, PERF_RECORD_FORK, task->recorded, task->parent);
	record_comm(origin, task->comm, false);
	for (unsigned int i = 0; task->id.pid == task->id.tid && i < mappings->len; i++)
		record_mmap(origin, &g_array_index(mappings, struct mapping, i));
}

/* Opens the file with what perf would find in /proc. */
static void begin_file(struct machine *machine)
{
	const struct settings *settings = machine->settings;
	g_autoptr(GString) records = g_string_new(NULL);
	struct origin origin = { .out = records, .event = machine->events.tracking };

	output_begin(&machine->output, settings->system_wide ? -1 : machine->first_pid);
	if (settings->traces_kernel)
		record_kernel_mmap(&origin);
	if (settings->request->cgroup)
		record_cgroup(&origin, settings->request->cgroup);
	FOR_EACH_NODE(node, machine->tasks)
		describe_task(g_tree_node_value(node), &origin);
	record_end(records, record_begin(records, RECORD_FINISHED_INIT, 0));
	output_records(&machine->output, records);
}

static uint64_t window_size(const struct settings *settings)
{
	return settings->request->snapshot ? settings->aux_size : settings->parameters.sample_size;
}

/*
 * Where a window begins is settled before its trace is made. That way the tally knows at once
 * whether an instruction will be in the recording.
 */
static void plan_window(struct machine *machine, struct cpu *cpu)
{
	int64_t size = window_size(machine->settings);
	uint64_t distance = machine->settings->parameters.window_every ?: (uint64_t)size;

	cpu->window_end = unit_offset(&cpu->unit) + random_about(machine->random, distance);
	cpu->unit.kept_from = MAX(cpu->window_end - size, cpu->unit.discarded);
}

void session_begin(struct machine *machine)
{
	machine->recording = true;
	begin_file(machine);
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		if (settings_windowed(machine->settings))
			plan_window(machine, cpu);
		cpu_interrupt(cpu);
		cpu_start_trace(cpu, machine);
	}
}

static void discard(struct cpu *cpu, int64_t end)
{
	if (end <= cpu->unit.discarded)
		return;
	g_string_erase(cpu->unit.packets.bytes, 0, end - cpu->unit.discarded);
	cpu->unit.discarded = end;
}

/* Writes the first @size bytes that @cpu still holds. */
static void write_chunk(struct machine *machine, const struct cpu *cpu, uint64_t offset,
			size_t size)
{
	const struct perf_record_auxtrace record = {
		.size = size,
		.offset = offset,
		.reference = machine->now,
		.idx = cpu->index,
		.cpu = machine->settings->request->per_thread ? UINT32_MAX : cpu->index,
	};

	if (size)
		output_chunk(&machine->output, record, cpu->unit.packets.bytes->str);
}

void session_read_buffers(struct machine *machine)
{
	machine->unread_records = 0;
	if (!machine->recording)
		return;
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		output_kernel_records(&machine->output, cpu->records);
		g_string_truncate(cpu->records, 0);
		if (settings_windowed(machine->settings))
			continue;
		write_chunk(machine, cpu, cpu->unit.discarded, cpu->reported - cpu->unit.discarded);
		discard(cpu, cpu->reported);
	}
	output_end_round(&machine->output);
	if (machine->output.failure)
		session_end(machine, false);
}

static void write_sample(struct machine *machine, struct cpu *cpu, uint64_t ip)
{
	const struct events *events = &machine->events;
	bool on_atom = events->sampled_on_atom && cpu->index >= first_atom_cpu(machine->settings);
	const struct origin origin =
		cpu_origin(cpu, machine, on_atom ? events->sampled_on_atom : events->sampled);

	if (origin.event->attr.aux_sample_size &&
	    cpu->unit.packets.bytes->len > MAX_SAMPLED_BYTES) {
		if (!machine->error)
			fail(&machine->error, ERROR_LIMIT,
			     "--aux-sample: a long wait has outgrown a sample; raise mtc_period, or use --set cpus=1");
		return;
	}
	record_sample(&origin, ip, cpu->unit.packets.bytes->str, cpu->unit.packets.bytes->len);
}

void session_sample(struct task *task)
{
	task_interrupt(task);
	write_sample(task->machine, task->cpu, task->ip);
}

static void save_window(struct machine *machine, struct cpu *cpu)
{
	struct unit *unit = &cpu->unit;

	cpu_interrupt(cpu);
	cpu_stop_trace(cpu, machine, 0);
	discard(cpu, MIN(unit->kept_from, unit_offset(unit)));
	if (!unit->packets.bytes->len)
		return;
	if (machine->settings->request->snapshot)
		write_chunk(machine, cpu, unit->discarded % machine->settings->aux_size,
			    unit->packets.bytes->len);
	else
		write_sample(machine, cpu, cpu->task ? cpu->task->ip : 0);
}

static void poll_window(struct machine *machine, struct cpu *cpu)
{
	struct unit *unit = &cpu->unit;

	if (unit_offset(unit) >= cpu->window_end) {
		save_window(machine, cpu);
		plan_window(machine, cpu);
		cpu_start_trace(cpu, machine);
		session_read_buffers(machine);
	} else if (unit_offset(unit) < unit->kept_from) {
		discard(cpu, unit_offset(unit));
	}
}

/* The interrupt that tells perf to come and read. */
static void poll_watermark(struct machine *machine, struct cpu *cpu)
{
	if (cpu->unit.packets.bytes->len < machine->events.pt->attr.aux_watermark)
		return;
	cpu_interrupt(cpu);
	cpu_stop_trace(cpu, machine, 0);
	cpu_start_trace(cpu, machine);
	session_read_buffers(machine);
}

static void stop_all(struct machine *machine)
{
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++) {
		cpu_interrupt(cpu);
		if (settings_windowed(machine->settings))
			save_window(machine, cpu);
		else
			cpu_stop_trace(cpu, machine, 0);
	}
}

/* Each file must decode alone, so what precedes its first PSB on a CPU is lost. */
static void switch_output(struct machine *machine)
{
	ZSTD_CStream *compressor;
	bool opened;

	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++)
		if (cpu->task)
			cpu_switch(cpu, machine, NULL);
	session_end(machine, false);
	compressor = g_steal_pointer(&machine->output.compressor);
	output_clear(&machine->output);
	opened = !machine->error && session_open(machine, &machine->error);
	output_continue(&machine->output, compressor);
	if (!opened)
		return;
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++)
		cpu->unit.kept_from = unit_offset(&cpu->unit);
	session_begin(machine);
}

void session_poll(struct machine *machine, struct cpu *cpu)
{
	const struct settings *settings = machine->settings;

	if (!machine->recording)
		return;
	if (settings_windowed(settings))
		poll_window(machine, cpu);
	else
		poll_watermark(machine, cpu);
	if (machine->unread_records >= RECORDS_PER_ROUND)
		session_read_buffers(machine);
	if (machine->recording && settings->switch_output_size &&
	    machine->output.offset >= settings->switch_output_size)
		switch_output(machine);
}

void session_end(struct machine *machine, bool killed)
{
	if (machine->recording && !machine->output.failure) {
		stop_all(machine);
		session_read_buffers(machine);
	}
	if (!machine->recording)
		return;
	machine->recording = false;
	for (struct cpu *cpu = machine->cpus; cpu < machine->cpus_end; cpu++)
		unit_halt(&cpu->unit);
	output_close(&machine->output, killed, machine->error ? NULL : &machine->error);
}
