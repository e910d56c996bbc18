// SPDX-License-Identifier: GPL-2.0-only
#include "source/threads.h"

#include <glib.h>

/* Each thread has its own view of the debug information, so more would mostly cost memory. */
#define MAX_THREADS 8

struct shared_work {
	size_t count, next;
	void (*run)(struct shared_work *work, void *context);
	void *context;
};

static void *run_thread(void *pointer)
{
	struct shared_work *work = pointer;

	work->run(work, work->context);
	return NULL;
}

void share_work(size_t count, unsigned int jobs,
		void (*run)(struct shared_work *work, void *context), void *context)
{
	struct shared_work work = { count, 0, run, context };
	size_t wanted = MIN(count, jobs ?: g_get_num_processors()), started = 0;
	GThread *threads[MAX_THREADS - 1];

	while (started + 1 < MIN(wanted, MAX_THREADS) &&
	       (threads[started] = g_thread_try_new("source", run_thread, &work, NULL)))
		started++;
	run(&work, context);
	while (started)
		g_thread_join(threads[--started]);
}

bool shared_work_claim(struct shared_work *work, size_t *index)
{
	*index = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED);
	return *index < work->count;
}
