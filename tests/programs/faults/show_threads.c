// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded, prints a line for each thread that the program starts. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
		   void *arg)
{
	__typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");

	fputs("thread started\n", stderr);
	return real(newthread, attr, start_routine, arg);
}
