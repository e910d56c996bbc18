// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/test_marker.h"
#include "timeline/address_space.h"
#include "timeline/builder.h"
#include "timeline/files.h"
#include "timeline/track.h"

#include <string.h>

/*
 * A CPU is blind while its switches are unknown, and any live process may be running on it. So each
 * fork or exit gives every blind CPU a timeslice for every live process. Past these limits a
 * time without switches has no timeslices.
 */
#define CANDIDATES_MAX 64
#define BLIND_CPUS_MAX 64

struct process {
	int32_t pid;
	struct address_space *space; /* NULL while no mapping is known */
	bool awaits_program;	     /* the next file that it maps is its main program */
	GQueue threads;		     /* the live ones */
	GList link;		     /* in the live processes, while it has threads */
};

/* A thread id, through all of its reuses. */
struct thread {
	int32_t tid;
	struct process *process; /* NULL once it has exited */
	const char *comm, *test;
	struct cpu *cpu; /* where it runs, or NULL */
	struct track track;
	GList link; /* in its process */
};

struct cpu {
	struct thread *current;
	struct track track;
	bool blind; /* its switches are unknown */
};

struct timeline {
	uint64_t now;
	GHashTable *processes, *threads; /* by id */

	GPtrArray *cpus; /* by number; may hold NULL */
	GQueue live_processes;
	GPtrArray *blind_cpus;
	struct cpu *any_cpu; /* stands for all of them in a recording without switches */
	struct process *workload;
	int64_t execs;
	struct space_pool *spaces;
	struct file_table files;
	GStringChunk *names;
};

static void free_thread(void *thread)
{
	track_clear(&((struct thread *)thread)->track);
	g_free(thread);
}

static void free_cpu(void *cpu)
{
	if (cpu)
		track_clear(&((struct cpu *)cpu)->track);
	g_free(cpu);
}

struct timeline *timeline_new(bool has_switches)
{
	struct timeline *timeline = g_new0(struct timeline, 1);

	timeline->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	timeline->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	timeline->cpus = g_ptr_array_new_with_free_func(free_cpu);
	timeline->blind_cpus = g_ptr_array_new();
	timeline->spaces = space_pool_new();
	timeline->names = g_string_chunk_new(4096);
	file_table_init(&timeline->files);
	if (!has_switches) {
		timeline->any_cpu = g_new0(struct cpu, 1);
		g_ptr_array_add(timeline->blind_cpus, timeline->any_cpu);
	}
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	g_hash_table_unref(timeline->processes);
	g_hash_table_unref(timeline->threads);
	g_ptr_array_unref(timeline->cpus);
	g_ptr_array_unref(timeline->blind_cpus);
	free_cpu(timeline->any_cpu);
	space_pool_free(timeline->spaces);
	g_string_chunk_free(timeline->names);
	file_table_clear(&timeline->files);
	g_free(timeline);
}

static struct thread *find_thread(const struct timeline *timeline, int32_t tid)
{
	return g_hash_table_lookup(timeline->threads, GINT_TO_POINTER(tid));
}

static struct process *find_process(const struct timeline *timeline, int32_t pid)
{
	return g_hash_table_lookup(timeline->processes, GINT_TO_POINTER(pid));
}

static struct cpu *find_cpu(const struct timeline *timeline, int number)
{
	return (guint)number < timeline->cpus->len ? timeline->cpus->pdata[number] : NULL;
}

static struct process *get_process(struct timeline *timeline, int32_t pid)
{
	struct process *process = find_process(timeline, pid);

	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){ .pid = pid, .link.data = process };
		g_hash_table_insert(timeline->processes, GINT_TO_POINTER(pid), process);
	}
	return process;
}

/* NULL if the record has no CPU, or if CPUs are not told apart. */
static struct cpu *get_cpu(struct timeline *timeline, int number)
{
	if (number < 0 || timeline->any_cpu)
		return NULL;
	if ((guint)number >= timeline->cpus->len)
		g_ptr_array_set_size(timeline->cpus, number + 1);
	if (!timeline->cpus->pdata[number])
		timeline->cpus->pdata[number] = g_new0(struct cpu, 1);
	return timeline->cpus->pdata[number];
}

static struct timeslice timeslice_of(const struct thread *thread)
{
	return (struct timeslice){ .pid = thread->process->pid,
				   .tid = thread->tid,
				   .comm = thread->comm,
				   .test = thread->test,
				   .space = thread->process->space };
}

/* Ends the timeslice on @track, and begins one if @thread can run known code. */
static void hand_over(struct timeline *timeline, struct track *track, const struct thread *thread)
{
	track_close(track, timeline->now);
	if (thread && thread->process && thread->process->space)
		track_open(track, timeslice_of(thread), timeline->now);
}

static void offer_everyone(struct timeline *timeline, struct cpu *cpu)
{
	track_close(&cpu->track, timeline->now);
	if (timeline->live_processes.length > CANDIDATES_MAX)
		return;
	for (const GList *link = timeline->live_processes.head; link; link = link->next) {
		const struct process *process = link->data;
		struct timeslice timeslice = timeslice_of(process->threads.head->data);

		timeslice.uncertain = true;
		if (process->threads.length > 1)
			timeslice.tid = -1;
		if (timeslice.space)
			track_open(&cpu->track, timeslice, timeline->now);
	}
}

static void leave_cpu(struct timeline *timeline, struct thread *thread)
{
	if (!thread || !thread->cpu)
		return;
	track_close(&thread->cpu->track, timeline->now);
	thread->cpu->current = NULL;
	thread->cpu = NULL;
}

/* @thread is NULL for a task that is not followed. */
static void run_on(struct timeline *timeline, struct cpu *cpu, struct thread *thread)
{
	if (!cpu || (cpu->current == thread && !cpu->blind))
		return;
	if (cpu->blind)
		g_ptr_array_remove_fast(timeline->blind_cpus, cpu);
	cpu->blind = false;
	leave_cpu(timeline, cpu->current);
	leave_cpu(timeline, thread);
	cpu->current = thread;
	if (thread)
		thread->cpu = cpu;
	hand_over(timeline, &cpu->track, thread);
}

static void lose_sight(struct timeline *timeline, struct cpu *cpu)
{
	if (!cpu || cpu->blind)
		return;
	leave_cpu(timeline, cpu->current);
	if (timeline->blind_cpus->len == BLIND_CPUS_MAX)
		return;
	cpu->blind = true;
	g_ptr_array_add(timeline->blind_cpus, cpu);
	offer_everyone(timeline, cpu);
}

/* Begins new timeslices after a change of name or address space. */
static void renew(struct timeline *timeline, struct thread *thread)
{
	hand_over(timeline, &thread->track, thread);
	if (thread->cpu)
		hand_over(timeline, &thread->cpu->track, thread);
}

static void end_thread(struct timeline *timeline, struct thread *thread)
{
	struct process *process = thread ? thread->process : NULL;

	if (!process)
		return;
	leave_cpu(timeline, thread);
	track_close(&thread->track, timeline->now);
	thread->process = NULL;
	g_queue_unlink(&process->threads, &thread->link);
	if (!process->threads.length)
		g_queue_unlink(&timeline->live_processes, &process->link);
}

static struct thread *begin_thread(struct timeline *timeline, struct process *process, int32_t tid,
				   const char *comm, const char *test)
{
	struct thread *thread = find_thread(timeline, tid);

	if (!thread) {
		thread = g_new(struct thread, 1);
		*thread = (struct thread){ .tid = tid, .link.data = thread };
		g_hash_table_insert(timeline->threads, GINT_TO_POINTER(tid), thread);
	}
	end_thread(timeline, thread);
	if (!process->threads.length)
		g_queue_push_tail_link(&timeline->live_processes, &process->link);
	g_queue_push_tail_link(&process->threads, &thread->link);
	thread->process = process;
	thread->comm = comm;
	thread->test = test;
	renew(timeline, thread);
	return thread;
}

static const char *name_of(const struct process *process)
{
	return process && process->threads.head
		       ? ((struct thread *)process->threads.head->data)->comm
		       : "";
}

/* The thread that a record names, which may be one whose start went unrecorded. */
static struct thread *get_thread(struct timeline *timeline, int32_t pid, int32_t tid)
{
	struct thread *thread = find_thread(timeline, tid);
	struct process *process;

	if (thread && thread->process && thread->process->pid == pid)
		return thread;
	process = get_process(timeline, pid);
	if (!process->threads.length)
		process->space = NULL;
	return begin_thread(timeline, process, tid, name_of(process), NULL);
}

/* Ends whatever had @pid before. */
static struct process *begin_process(struct timeline *timeline, int32_t pid,
				     struct address_space *space)
{
	struct process *process = get_process(timeline, pid);

	while (process->threads.head)
		end_thread(timeline, process->threads.head->data);
	process->space = space;
	process->awaits_program = false;
	return process;
}

static void add_fork(struct timeline *timeline, const struct sideband *event)
{
	const struct thread *creator = find_thread(timeline, event->parent.tid);
	struct process *process = find_process(timeline, event->parent.pid);
	const char *comm = creator && creator->process ? creator->comm : name_of(process);
	const char *test = creator && creator->process ? creator->test : NULL;
	struct address_space *space = process && process->threads.length ? process->space : NULL;

	if (event->pid != event->parent.pid)
		process = begin_process(timeline, event->pid,
					space ? address_space_new(timeline->spaces, space) : NULL);
	else
		process = get_process(timeline, event->pid);
	begin_thread(timeline, process, event->tid, comm, test);
}

/* The record of an exec names the first thread, even if another one made the call. */
static const char *test_at_exec(const struct timeline *timeline, int32_t pid)
{
	const struct process *process = find_process(timeline, pid);

	return process && process->threads.head
		       ? ((struct thread *)process->threads.head->data)->test
		       : NULL;
}

static void add_exec(struct timeline *timeline, const struct sideband *event)
{
	const struct thread *caller = find_thread(timeline, event->tid);
	const char *test = test_at_exec(timeline, event->pid);
	struct cpu *cpu = caller && event->cpu < 0 ? caller->cpu : get_cpu(timeline, event->cpu);
	struct process *process =
		begin_process(timeline, event->pid, address_space_new(timeline->spaces, NULL));
	const char *comm = g_string_chunk_insert_const(timeline->names, event->comm);

	process->awaits_program = true;
	if (!timeline->workload)
		timeline->workload = process;
	run_on(timeline, cpu, begin_thread(timeline, process, event->tid, comm, test));
}

static void add_rename(struct timeline *timeline, const struct sideband *event)
{
	struct thread *thread = get_thread(timeline, event->pid, event->tid);

	thread->comm = g_string_chunk_insert_const(timeline->names, event->comm);
	renew(timeline, thread);
}

/* Returns whether the mapping is only there to name a test; see perfdata/test_marker.h. */
static bool add_test_marker(struct timeline *timeline, const struct sideband *event)
{
	static const char first[] = "/memfd:" TEST_MARKER, more[] = "/memfd:" TEST_MARKER_MORE;
	bool continues = g_str_has_prefix(event->map->path, more);
	g_autofree char *name = NULL;
	struct thread *thread;

	if (!continues && !g_str_has_prefix(event->map->path, first))
		return false;
	thread = get_thread(timeline, event->pid, event->tid);
	if (continues && (!thread->test || strlen(thread->test) >= TEST_NAME_MAX))
		return true;
	name = g_strconcat(continues ? thread->test : "", event->map->path + strlen(first), NULL);
	thread->test = *name ? g_string_chunk_insert_const(timeline->names, name) : NULL;
	renew(timeline, thread);
	return true;
}

/* Returns whether it is the first that is known of the process. */
static bool add_map(struct timeline *timeline, const struct sideband *event)
{
	struct process *process = get_thread(timeline, event->pid, event->tid)->process;
	struct mapped_file *file = file_table_add(&timeline->files, event->map);
	const struct map_record *map = event->map;
	bool first = !process->space;

	if (first) {
		process->space = address_space_new(timeline->spaces, NULL);
		/* /proc lists the program first; after a lost FORK this could be any library. */
		process->awaits_program = !event->time;
		for (GList *link = process->threads.head; link; link = link->next)
			renew(timeline, link->data);
	}
	if (process->awaits_program && !file->anonymous && *file->path != '[') {
		file->executable = true;
		process->awaits_program = false;
	}
	address_space_map(timeline->spaces, process->space,
			  &(struct mapping){ .start = map->start,
					     .end = map->end,
					     .file_offset = map->file_offset,
					     .mapped_at = timeline->now,
					     .tid = event->tid,
					     .file = file });
	return first;
}

static bool is_alive(const struct process *process)
{
	return process && process->threads.length;
}

static void add_switch_in(struct timeline *timeline, const struct sideband *event)
{
	struct cpu *cpu = get_cpu(timeline, event->cpu);
	struct thread *thread = cpu && cpu->current && cpu->current->tid == event->tid
					? cpu->current
					: find_thread(timeline, event->tid);

	/* A thread is scheduled even after its EXIT; but one never seen is alive. */
	if (!thread && event->tid > 0 && is_alive(find_process(timeline, event->pid)))
		thread = get_thread(timeline, event->pid, event->tid);
	if (thread && (!thread->process || (event->pid >= 0 && thread->process->pid != event->pid)))
		thread = NULL;
	run_on(timeline, cpu, thread);
}

static bool has_known_code(const struct process *process)
{
	return process && process->space;
}

/* Returns whether the set of processes that could run has changed. */
static bool apply(struct timeline *timeline, const struct sideband *event)
{
	switch (event->kind) {
	case SIDEBAND_MAP:
		return add_test_marker(timeline, event) || add_map(timeline, event);
	case SIDEBAND_EXEC:
		timeline->execs += has_known_code(find_process(timeline, event->pid));
		add_exec(timeline, event);
		return true;
	case SIDEBAND_RENAME:
		add_rename(timeline, event);
		return true;
	case SIDEBAND_FORK:
		add_fork(timeline, event);
		return true;
	case SIDEBAND_FOUND:
		get_thread(timeline, event->pid, event->tid);
		return true;
	case SIDEBAND_EXIT:
		end_thread(timeline, find_thread(timeline, event->tid));
		return true;
	case SIDEBAND_SWITCH_IN:
		add_switch_in(timeline, event);
		return false;
	case SIDEBAND_SWITCH_OUT:
		run_on(timeline, get_cpu(timeline, event->cpu), NULL);
		return false;
	case SIDEBAND_LOST:
		lose_sight(timeline, get_cpu(timeline, event->cpu));
		return false;
	}
	return false;
}

void timeline_add(struct timeline *timeline, const struct sideband *event)
{
	timeline->now = CLAMP(event->time, timeline->now, TIME_END - 1);
	if (!apply(timeline, event))
		return;
	for (guint i = 0; i < timeline->blind_cpus->len; i++)
		offer_everyone(timeline, timeline->blind_cpus->pdata[i]);
}

struct timeline *timeline_new_fixed(const struct mapping *mappings, size_t count)
{
	struct timeline *timeline = timeline_new(true);
	struct address_space *space = address_space_new(timeline->spaces, NULL);

	for (size_t i = 0; i < count; i++)
		if (mappings[i].start < mappings[i].end)
			address_space_map(timeline->spaces, space, &mappings[i]);
	begin_thread(timeline, begin_process(timeline, 0, space), 0, "", NULL);
	return timeline;
}

void timeline_forget(struct timeline *timeline, int cpu, uint64_t time)
{
	struct cpu *found = find_cpu(timeline, cpu);

	if (found)
		track_forget(&found->track, time);
}

const struct timeslice *timeline_cpu_timeslices(const struct timeline *timeline, int cpu,
						uint64_t from, uint64_t to, size_t *count)
{
	const struct cpu *found = timeline->any_cpu ? timeline->any_cpu : find_cpu(timeline, cpu);

	*count = 0;
	return found ? track_find(&found->track, from, to, count) : NULL;
}

const struct timeslice *timeline_thread_timeslices(const struct timeline *timeline, int32_t tid,
						   uint64_t from, uint64_t to, size_t *count)
{
	const struct thread *thread = find_thread(timeline, tid);

	*count = 0;
	return thread ? track_find(&thread->track, from, to, count) : NULL;
}

uint64_t timeline_next_arrival(const struct timeline *timeline, int cpu, uint64_t time)
{
	size_t count, lives;
	const struct timeslice *timeslices =
		timeline_cpu_timeslices(timeline, cpu, time, TIME_END, &count);

	for (const struct timeslice *timeslice = timeslices; count--; timeslice++) {
		const struct timeslice *life;

		if (timeslice->uncertain)
			return MAX(timeslice->from, time);
		/* An exec or a rename begins a timeslice of the thread at the same moment. */
		life = timeline_thread_timeslices(timeline, timeslice->tid, timeslice->from,
						  timeslice->from, &lives);
		if (timeslice->from > time && !(lives && life[lives - 1].from == timeslice->from))
			return timeslice->from;
	}
	return TIME_END;
}

int64_t timeline_count_execs(const struct timeline *timeline)
{
	return timeline->execs;
}

const GPtrArray *timeline_files(const struct timeline *timeline)
{
	return timeline->files.files;
}

bool timeline_has_workload(const struct timeline *timeline)
{
	return timeline->workload;
}

bool timeline_workload_is_alive(const struct timeline *timeline, bool first_only)
{
	const struct process *workload = timeline->workload;
	const struct thread *first = workload ? find_thread(timeline, workload->pid) : NULL;

	return first_only ? first && first->process : workload && workload->threads.length;
}

bool timeline_has_live_process(const struct timeline *timeline)
{
	return timeline->live_processes.length;
}

GArray *timeline_all_thread_timeslices(const struct timeline *timeline)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct timeslice));
	const struct thread *thread;
	GHashTableIter threads;

	g_hash_table_iter_init(&threads, timeline->threads);
	while (g_hash_table_iter_next(&threads, NULL, (void **)&thread)) {
		size_t count;
		const struct timeslice *timeslices =
			track_find(&thread->track, 0, TIME_END, &count);

		g_array_append_vals(all, timeslices, count);
	}
	return all;
}
