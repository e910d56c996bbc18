// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/perfdata/records.h"

#include "base/append.h"

#include <perf/event.h>
#include <string.h>
#include <sys/mman.h>

#define CGROUP_ID 4242
#define DEFAULT_PRIORITY 120

struct sched_switch {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
	char prev_comm[COMM_SIZE];
	int32_t prev_pid, prev_prio;
	int64_t prev_state;
	char next_comm[COMM_SIZE];
	int32_t next_pid, next_prio;
};

static const char sched_switch_format[] = "name: sched_switch\nID: " G_STRINGIFY(
	SCHED_SWITCH_ID) "\nformat:\n"
			 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			 "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
			 "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
			 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
			 "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:1;\n"
			 "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
			 "\tfield:int prev_prio;\toffset:28;\tsize:4;\tsigned:1;\n"
			 "\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n"
			 "\tfield:char next_comm[16];\toffset:40;\tsize:16;\tsigned:1;\n"
			 "\tfield:pid_t next_pid;\toffset:56;\tsize:4;\tsigned:1;\n"
			 "\tfield:int next_prio;\toffset:60;\tsize:4;\tsigned:1;\n\n"
			 "print fmt: \"prev_pid=%d ==> next_pid=%d\", REC->prev_pid, REC->next_pid\n";

static const char page_format[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

size_t record_begin(GString *out, uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { .type = type, .misc = misc };

	append_bytes(out, &header, sizeof(header));
	return out->len - sizeof(header);
}

void record_end(GString *out, size_t start)
{
	uint16_t size = out->len - start;

	memcpy(out->str + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static uint64_t time_of(const struct origin *origin)
{
	if (!origin->tsc)
		return 0;
	return TIME_ZERO + (uint64_t)((unsigned __int128)origin->tsc * TIME_MULT >> TIME_SHIFT);
}

static uint64_t id_of(const struct origin *origin)
{
	return origin->tsc ? origin->event->first_id + origin->cpu : 0;
}

static void append_task(GString *out, struct task_id task)
{
	append_bytes(out, &task, sizeof(task));
}

static void append_name(GString *out, const char *name)
{
	append_string(out, name);
	append_padding(out, sizeof(uint64_t));
}

static void append_place(const struct origin *origin, struct task_id task)
{
	append_task(origin->out, task);
	if (origin->event->attr.sample_type & PERF_SAMPLE_TIME)
		append_u64(origin->out, time_of(origin));
	if (origin->event->attr.sample_type & PERF_SAMPLE_CPU)
		append_u64(origin->out, origin->cpu);
}

static void end_with_sample_id(const struct origin *origin, size_t start)
{
	append_place(origin, origin->tsc ? origin->task : (struct task_id){ 0 });
	append_u64(origin->out, id_of(origin));
	record_end(origin->out, start);
}

void record_comm(const struct origin *origin, const char *comm, bool exec)
{
	size_t start =
		record_begin(origin->out, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	append_task(origin->out, origin->task);
	append_name(origin->out, comm);
	end_with_sample_id(origin, start);
}

void record_mmap(const struct origin *origin, const struct mapping *mapping)
{
	const struct build_id *id = mapping->binary ? &mapping->binary->build_id : NULL;
	bool with_id = origin->event->attr.build_id && mapping->inode && id && id->size;
	GString *out = origin->out;
	size_t start = record_begin(out, PERF_RECORD_MMAP2,
				    PERF_RECORD_MISC_USER |
					    (with_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	append_task(out, origin->task);
	append_u64(out, mapping->start);
	append_u64(out, mapping->end - mapping->start);
	append_u64(out, mapping->offset);
	if (with_id) {
		append_u32(out, id->size);
		append_bytes(out, id->bytes, sizeof(id->bytes));
	} else {
		append_u32(out, mapping->major);
		append_u32(out, mapping->minor);
		append_u64(out, mapping->inode);
		append_u64(out, 0);
	}
	append_u32(out, mapping->protection);
	append_u32(out, mapping->shared ? MAP_SHARED : MAP_PRIVATE);
	append_name(out, strlen(mapping->path) < PATH_MAX - 8 ? mapping->path : "//toolong");
	end_with_sample_id(origin, start);
}

void record_kernel_mmap(const struct origin *origin)
{
	size_t start = record_begin(origin->out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);

	append_task(origin->out, (struct task_id){ .pid = -1 });
	append_u64(origin->out, KERNEL_TEXT);
	append_u64(origin->out, KERNEL_TEXT_SIZE);
	append_u64(origin->out, KERNEL_TEXT);
	append_name(origin->out, KERNEL_PATH "_text");
	end_with_sample_id(origin, start);
}

void record_cgroup(const struct origin *origin, const char *name)
{
	g_autofree char *path = g_strdup_printf("/%.*s", NAME_MAX, name);
	size_t start = record_begin(origin->out, PERF_RECORD_CGROUP, 0);

	append_u64(origin->out, CGROUP_ID);
	append_name(origin->out, path);
	end_with_sample_id(origin, start);
}

void record_task(const struct origin *origin, uint32_t type, struct task_id task,
		 struct task_id parent)
{
	size_t start =
		record_begin(origin->out, type, origin->tsc ? 0 : PERF_RECORD_MISC_FORK_EXEC);

	append_u32(origin->out, task.pid);
	append_u32(origin->out, parent.pid);
	append_u32(origin->out, task.tid);
	append_u32(origin->out, parent.tid);
	append_u64(origin->out, time_of(origin));
	end_with_sample_id(origin, start);
}

void record_itrace_start(const struct origin *origin)
{
	size_t start = record_begin(origin->out, PERF_RECORD_ITRACE_START, 0);

	append_task(origin->out, origin->task);
	end_with_sample_id(origin, start);
}

void record_aux(const struct origin *origin, uint64_t offset, uint64_t size, uint64_t flags)
{
	size_t start = record_begin(origin->out, PERF_RECORD_AUX, 0);

	append_u64(origin->out, offset);
	append_u64(origin->out, size);
	append_u64(origin->out, flags);
	end_with_sample_id(origin, start);
}

void record_lost(const struct origin *origin, uint64_t count)
{
	size_t start = record_begin(origin->out, PERF_RECORD_LOST, 0);

	append_u64(origin->out, id_of(origin));
	append_u64(origin->out, count);
	end_with_sample_id(origin, start);
}

void record_switch(const struct origin *origin, uint16_t misc, const struct task_id *other)
{
	size_t start = record_begin(origin->out,
				    other ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH, misc);

	if (other)
		append_task(origin->out, *other);
	end_with_sample_id(origin, start);
}

static size_t begin_sample(const struct origin *origin, uint16_t misc, uint64_t ip)
{
	size_t start = record_begin(origin->out, PERF_RECORD_SAMPLE, misc);

	append_u64(origin->out, id_of(origin));
	append_u64(origin->out, ip);
	append_place(origin, origin->task);
	append_u64(origin->out, origin->event->attr.sample_period);
	return start;
}

void record_sched_switch(const struct origin *origin, struct task_id next)
{
	const struct sched_switch raw = {
		.type = SCHED_SWITCH_ID,
		.pid = origin->task.tid,
		.prev_pid = origin->task.tid,
		.prev_prio = DEFAULT_PRIORITY,
		.next_pid = next.tid,
		.next_prio = DEFAULT_PRIORITY,
	};
	size_t start = begin_sample(origin, PERF_RECORD_MISC_KERNEL, KERNEL_TEXT);

	/* The size takes in the padding that follows. */
	append_u32(origin->out, sizeof(raw) + sizeof(uint32_t));
	append_bytes(origin->out, &raw, sizeof(raw));
	append_u32(origin->out, 0);
	record_end(origin->out, start);
}

void record_sample(const struct origin *origin, uint64_t ip, const char *trace, size_t size)
{
	size_t start = begin_sample(origin, PERF_RECORD_MISC_USER, ip);

	if (origin->event->attr.sample_type & PERF_SAMPLE_AUX) {
		append_u64(origin->out, size + -size % sizeof(uint64_t));
		append_bytes(origin->out, trace, size);
		append_padding(origin->out, sizeof(uint64_t));
	}
	record_end(origin->out, start);
}

static void append_text(GString *out, const char *text)
{
	append_u64(out, strlen(text));
	g_string_append(out, text);
}

void append_tracing_data(GString *out)
{
	append_string(out, "\x17\x08\x44tracing0.6");
	g_string_append_c(out, 0); /* little-endian */
	g_string_append_c(out, sizeof(long));
	append_u32(out, PAGE_BYTES);
	append_string(out, "header_page");
	append_text(out, page_format);
	append_string(out, "header_event");
	append_text(out, "# compressed entry header\n");
	append_u32(out, 0); /* ftrace's own events */
	append_u32(out, 1); /* systems */
	append_string(out, "sched");
	append_u32(out, 1); /* events in it */
	append_text(out, sched_switch_format);
	append_u32(out, 0); /* kernel symbols */
	append_u32(out, 0); /* printk formats */
	append_u64(out, 0); /* saved command lines */
}
