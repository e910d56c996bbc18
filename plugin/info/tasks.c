// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "info/parts.h"
#include "timeline/builder.h"

#include <inttypes.h>

#define NANOSECONDS UINT64_C(1000000000)

void append_time(const struct slicer *slicer, uint64_t time, GString *out)
{
	if (!time || time == TIME_END)
		g_string_append(out, time ? "end" : "start");
	else if (!slicer_reader(slicer)->metadata.config.has_times)
		g_string_append_printf(out, "record %" PRIu64, time);
	else
		g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64, time / NANOSECONDS,
				       time % NANOSECONDS);
}

static int compare_timeslices(const void *left, const void *right)
{
	const struct timeslice *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->from, b->from) ?: COMPARE(a->tid, b->tid);
}

void describe_tasks(const struct slicer *slicer, GString *out)
{
	g_autoptr(GArray) timeslices = timeline_all_thread_timeslices(slicer_timeline(slicer));
	const struct timeslice *before = NULL;

	g_array_sort(timeslices, compare_timeslices);
	g_string_append(out, "Processes and threads:\n");
	FOR_EACH(const struct timeslice, timeslice, timeslices) {
		g_autofree char *comm = text_printable(timeslice->comm);

		if (!before || before->pid != timeslice->pid)
			g_string_append_printf(out, "  process %d\n", timeslice->pid);
		g_string_append_printf(out, "    thread %-8d %-16s ", timeslice->tid, comm);
		append_time(slicer, timeslice->from, out);
		g_string_append(out, " to ");
		append_time(slicer, timeslice->to, out);
		g_string_append_c(out, '\n');
		before = timeslice;
	}
}
