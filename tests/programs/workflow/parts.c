// SPDX-License-Identifier: GPL-2.0-only
/* Two threads, which mark each step with a ptwrite. */
#include <pthread.h>

static void mark(unsigned long step)
{
	__asm__ volatile("ptwrite %0" : : "r"(step));
}

static void first(void)
{
}

static void shared(void)
{
}

static void *worker(void *argument)
{
	mark(2);
	shared();
	return argument;
}

int main(void)
{
	pthread_t thread;

	mark(1);
	first();
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
	mark(3);
	shared();
	return 0;
}
