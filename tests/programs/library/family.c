// SPDX-License-Identifier: GPL-2.0-only
/* Two threads, a signal handler and a child that executes its arguments. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

static void *spin(void *unused)
{
	for (int i = 0; i < 500; i++)
		if (i % 3)
			sink = i;
	return unused;
}

static void handle(int number)
{
	sink = number;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	signal(SIGUSR1, handle);
	raise(SIGUSR1);
	pthread_create(&thread, NULL, spin, NULL);
	spin(NULL);
	pthread_join(thread, NULL);
	if (argc > 1 && !fork())
		_exit(execv(argv[1], argv + 1));
	return wait(&status) < 0 || status;
}
