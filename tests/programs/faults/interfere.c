// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded, makes something happen just before the Nth call that deals with a file, so that a
 * test can visit every such moment. FAULT is "N signal NUMBER" or "N shrink PATH SIZE". With
 * SHOW_CALLS set, it prints the name of each such call.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void moment(const char *call)
{
	static atomic_int passed;
	const char *fault = getenv("FAULT");
	char *action, path[256];
	int number;

	if (getenv("SHOW_CALLS"))
		fprintf(stderr, "call: %s\n", call);
	if (!fault || ++passed != strtol(fault, &action, 10))
		return;
	fputs("fault injected\n", stderr);
	if (sscanf(action, " signal %d", &number) == 1)
		kill(getpid(), number);
	else if (sscanf(action, " shrink %255s %d", path, &number) != 2 || truncate(path, number))
		abort();
}

#define INTERPOSE(type, name, parameters, arguments)                                               \
	type name parameters                                                                       \
	{                                                                                          \
		__typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                  \
                                                                                                   \
		moment(#name);                                                                     \
		return real arguments;                                                             \
	}

INTERPOSE(int, close, (int fd), (fd))
INTERPOSE(int, fclose, (FILE * stream), (stream))
INTERPOSE(FILE *, fdopen, (int fd, const char *modes), (fd, modes))
INTERPOSE(int, fsync, (int fd), (fd))
INTERPOSE(int, rename, (const char *old, const char *new), (old, new))
INTERPOSE(ssize_t, pread, (int fd, void *buf, size_t nbytes, off_t offset),
	  (fd, buf, nbytes, offset))
