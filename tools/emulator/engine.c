// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/engine.h"

#include "base/array.h"

#include <string.h>

void engine_fail(struct machine *machine, enum error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!machine->error)
		machine->error = g_error_new_valist(PTCOV_ERROR, code, format, arguments);
	va_end(arguments);
}

char *engine_task_status(pid_t tid, const char *field)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
	g_autofree char *label = g_strconcat(field, ":\t", NULL);
	g_autofree char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		if (g_str_has_prefix(line, label))
			return g_strdup(line + strlen(label));
	}
	return NULL;
}

static void map_range(struct task *task, uint64_t start, uint64_t size, uint64_t guest_base)
{
	g_autoptr(GArray) mappings = mappings_read(task->id.tid);
	uint64_t end = start + size + -size % PAGE_BYTES;

	FOR_EACH(struct mapping, mapping, mappings) {
		if (!mapping_clip(mapping, guest_base + start, guest_base + end))
			continue;
		mapping->start -= guest_base;
		mapping->end -= guest_base;
		/* qemu maps the program's code as data. */
		mapping->protection |= PROT_EXEC;
		task_map(task, *mapping);
	}
}

void engine_record_syscall(struct task *task, const struct syscall *call, uint64_t guest_base)
{
	if (call->kind == SYSCALL_PRCTL) {
		g_autofree char *comm = engine_task_status(task->id.tid, "Name");

		task_rename(task, comm ?: "");
	} else {
		map_range(task,
			  call->kind == SYSCALL_MMAP ? (uint64_t)call->result : call->arguments[0],
			  call->arguments[1], guest_base);
	}
}
