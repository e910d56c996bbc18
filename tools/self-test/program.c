// SPDX-License-Identifier: GPL-2.0-only
/*
 * The program that "ptcov-perf doctor --self-test" records. It calls one function in each of the
 * situations that a recording has to get right, and ends by printing where those functions are and
 * how often this source calls them.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define TURNS 600
#define LIBRARY_CALLS 100
#define SIGNALS 5
#define CHILD_CALLS 70

/* Each of these has a body of its own, which the compiler may neither inline nor share. */
#define COUNTED(name)                                                                              \
	static volatile int name##_sink;                                                           \
	static __attribute__((noinline)) void name(void)                                           \
	{                                                                                          \
		name##_sink = 1;                                                                   \
	}

COUNTED(in_thread)
COUNTED(on_third_turn)
COUNTED(called_by_library)
COUNTED(in_handler)
COUNTED(in_child)
COUNTED(never)

void library_call(void (*function)(void));

static void *run_thread(void *unused)
{
	for (int turn = 0; turn < TURNS; turn++) {
		in_thread();
		if (turn % 3 == 0)
			on_third_turn();
		if (turn % 100 == 0)
			sched_yield();
	}
	return unused;
}

static void handle_signal(int number)
{
	if (number == SIGUSR1)
		in_handler();
	else
		never();
}

static void expect(const char *subject, void *function, int calls)
{
	Dl_info file;

	if (dladdr(function, &file))
		printf("%s\t%s\t%tx\t%d\n", subject, basename(file.dli_fname),
		       (char *)function - (char *)file.dli_fbase, calls);
}

int main(void)
{
	pthread_t threads[THREADS];
	pid_t child = fork();

	if (!child) {
		for (int i = 0; i < CHILD_CALLS; i++)
			in_child();
		_exit(0);
	}
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, run_thread, NULL))
			return 1;
	for (int i = 0; i < LIBRARY_CALLS; i++)
		library_call(called_by_library);
	signal(SIGUSR1, handle_signal);
	for (int i = 0; i < SIGNALS; i++)
		raise(SIGUSR1);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	if (child < 0 || waitpid(child, NULL, 0) != child)
		return 1;

	expect("threads", in_thread, THREADS * TURNS);
	expect("branch", on_third_turn, THREADS * TURNS / 3);
	expect("library", library_call, LIBRARY_CALLS);
	expect("callback", called_by_library, LIBRARY_CALLS);
	expect("signal", in_handler, SIGNALS);
	expect("fork", in_child, CHILD_CALLS);
	expect("dead code", never, 0);
	return 0;
}
