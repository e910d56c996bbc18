// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "info/parts.h"
#include "timeline/builder.h"

#include <inttypes.h>

#define NANOSECONDS UINT64_C(1000000000)

void append_time(const struct feed *feed, uint64_t time, GString *out)
{
	if (!time || time == TIME_END)
		g_string_append(out, time ? "end" : "start");
	else if (!feed_reader(feed)->metadata.config.has_times)
		g_string_append_printf(out, "record %" PRIu64, time);
	else
		g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64, time / NANOSECONDS,
				       time % NANOSECONDS);
}

static int compare_stints(const void *left, const void *right)
{
	const struct stint *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->from, b->from) ?: COMPARE(a->tid, b->tid);
}

void describe_tasks(const struct feed *feed, GString *out)
{
	g_autoptr(GArray) stints = timeline_all_thread_stints(feed_timeline(feed));
	const struct stint *before = NULL;

	g_array_sort(stints, compare_stints);
	g_string_append(out, "Processes and threads:\n");
	FOR_EACH(const struct stint, stint, stints) {
		g_autofree char *comm = text_printable(stint->comm);

		if (!before || before->pid != stint->pid)
			g_string_append_printf(out, "  process %d\n", stint->pid);
		g_string_append_printf(out, "    thread %-8d %-16s ", stint->tid, comm);
		append_time(feed, stint->from, out);
		g_string_append(out, " to ");
		append_time(feed, stint->to, out);
		g_string_append_c(out, '\n');
		before = stint;
	}
}
