// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/builder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ADDRESS 0x1000
#define EVENT(time, kind, cpu, pid, tid, ...)                                                      \
	{                                                                                          \
		time, SIDEBAND_##kind, cpu, pid, tid,                                              \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}
#define EXEC(time, cpu, pid, name) EVENT(time, EXEC, cpu, pid, pid, .comm = (name))
/* Until the event is added, its path is in @comm. */
#define MAP(time, pid, path) EVENT(time, MAP, -1, pid, pid, .comm = (path))
#define FORK(time, pid, tid, from) EVENT(time, FORK, -1, pid, tid, .parent = { from, from })
#define EXIT(time, pid, tid) EVENT(time, EXIT, -1, pid, tid, 0)
#define IN(time, cpu, pid, tid) EVENT(time, SWITCH_IN, cpu, pid, tid, 0)
#define OUT(time, cpu) EVENT(time, SWITCH_OUT, cpu, -1, -1, 0)
#define START EXEC(10, 0, 1, "a"), MAP(11, 1, "/a")

static const struct timeline_case {
	const char *name;
	struct sideband events[10];
	/* On CPU 0, each as "from-to pid/tid comm file"; the file is the last at ADDRESS. */
	const char *timeslices;
	bool no_switches;
} cases[] = {
	{ "a thread migrates",
	  { START, OUT(20, 0), IN(21, 1, 1, 1), OUT(30, 1), IN(31, 0, 1, 1), EXIT(40, 1, 1) },
	  .timeslices = "10-20 1/1 a /a; 31-40 1/1 a /a; " },
	{ "a child has its parent's mappings as they were",
	  { START, FORK(20, 2, 2, 1), MAP(21, 1, "/b"), IN(30, 0, 2, 2) },
	  .timeslices = "10-30 1/1 a /b; 30- 2/2 a /a; " },
	{ "a thread shares later mappings",
	  { START, FORK(20, 1, 2, 1), MAP(21, 1, "/b"), IN(30, 0, 1, 2) },
	  .timeslices = "10-30 1/1 a /b; 30- 1/2 a /b; " },
	{ "exec clears the mappings",
	  { START, EXEC(20, 0, 1, "b") },
	  .timeslices = "10-20 1/1 a /a; 20- 1/1 b -; " },
	{ "a second thread execs after the leader's exit",
	  { START, FORK(12, 1, 2, 1), IN(13, 0, 1, 2), EXIT(14, 1, 1), EXEC(20, 0, 1, "b"),
	    MAP(21, 1, "/b") },
	  .timeslices = "10-13 1/1 a /a; 13-20 1/2 a /a; 20- 1/1 b /b; " },
	{ "a pid is used again",
	  { START, FORK(12, 2, 2, 1), EXEC(13, 1, 2, "b"), MAP(14, 2, "/b"), EXIT(15, 2, 2),
	    FORK(16, 2, 2, 1), IN(20, 0, 2, 2) },
	  .timeslices = "10-20 1/1 a /a; 20- 2/2 a /a; " },
	{ "a rename begins a timeslice",
	  { START, EVENT(20, RENAME, 0, 1, 1, .comm = "b") },
	  .timeslices = "10-20 1/1 a /a; 20- 1/1 b /a; " },
	{ "other tasks and dead ones have no timeslices",
	  { START, IN(20, 0, 0, 0), IN(21, 0, 9, 9), IN(22, 0, -1, -1), EXIT(23, 1, 1),
	    IN(24, 0, 1, 1) },
	  .timeslices = "10-20 1/1 a /a; " },
	{ "sched_switch names only the thread",
	  { START, FORK(12, 1, 2, 1), IN(20, 0, -1, 2) },
	  .timeslices = "10-20 1/1 a /a; 20- 1/2 a /a; " },
	{ "a thread whose start was not recorded",
	  { START, IN(20, 0, 1, 5) },
	  .timeslices = "10-20 1/1 a /a; 20- 1/5 a /a; " },
	{ "after lost records any process may have run",
	  { START, FORK(12, 2, 2, 1), EVENT(20, LOST, 0, -1, -1, 0), EXIT(25, 2, 2), OUT(30, 0) },
	  .timeslices = "10-20 1/1 a /a; ?20-25 1/1 a /a; ?20-25 2/2 a /a; ?25-30 1/1 a /a; " },
	{ "without switches too",
	  { START, IN(15, 1, 1, 1), FORK(20, 1, 2, 1) },
	  .timeslices = "?10-20 1/1 a /a; ?20- 1/-1 a /a; ",
	  .no_switches = true },
};

static void add(struct timeline *timeline, struct sideband event)
{
	g_autofree struct map_record *map = NULL;

	if (event.kind == SIDEBAND_MAP) {
		map = g_malloc0(sizeof(*map) + strlen(event.comm) + 1);
		map->start = ADDRESS;
		map->end = 2 * ADDRESS;
		g_stpcpy(map->path, event.comm);
		event.map = map;
	}
	timeline_add(timeline, &event);
}

static void print_timeslice(const struct timeslice *timeslice, GString *out)
{
	struct mapping found;
	bool mapped = address_space_find(timeslice->space, ADDRESS, timeslice->to, timeslice->to,
					 &found, 1);

	g_string_append_printf(out, "%s%d-", timeslice->uncertain ? "?" : "", (int)timeslice->from);
	if (timeslice->to != TIME_END)
		g_string_append_printf(out, "%d", (int)timeslice->to);
	g_string_append_printf(out, " %d/%d %s %s; ", timeslice->pid, timeslice->tid,
			       timeslice->comm, mapped ? found.file->path : "-");
}

static void test_case(void **state)
{
	const struct timeline_case *c = *state;
	struct timeline *timeline = timeline_new(!c->no_switches);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct timeslice *timeslices;
	size_t count;

	for (const struct sideband *event = c->events; event->time; event++)
		add(timeline, *event);
	timeslices = timeline_cpu_timeslices(timeline, 0, 0, TIME_END, &count);
	for (size_t i = 0; i < count; i++)
		print_timeslice(&timeslices[i], text);
	assert_string_equal(text->str, c->timeslices);
	timeline_free(timeline);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = test_case,
						.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
