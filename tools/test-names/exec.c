// SPDX-License-Identifier: GPL-2.0-only
/* Stands in front of the C library's calls that start a program. */
#include "test-names/test_names.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

/* A call that starts a program: by exec, or else by spawn. */
struct start {
	__typeof__(&execve) exec;
	__typeof__(&posix_spawn) spawn;
	const char *path;
	char *const *argv;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

static __typeof__(&execve) next_execve, next_execvpe;
static __typeof__(&posix_spawn) next_spawn, next_spawnp;
static const char *own_path = "";

/* The loader's functions are not safe after a fork, so ask them now. */
static __attribute__((constructor(101))) void find_functions(void)
{
	Dl_info self;

	next_execve = NEXT(execve);
	next_execvpe = NEXT(execvpe);
	next_spawn = NEXT(posix_spawn);
	next_spawnp = NEXT(posix_spawnp);
	if (dladdr(&own_path, &self))
		own_path = self.dli_fname;
}

/*
 * A program that is not known as a test keeps this library, and gcc's AddressSanitizer would refuse
 * to run behind it. ctest starts such programs to list GoogleTest's cases.
 */
EXPORTED const char *__asan_default_options(void); /* NOLINT: the sanitizer's name */
const char *__asan_default_options(void)	   /* NOLINT */
{
	return "verify_asan_link_order=0";
}

void mark_test(const char *name)
{
	const char *kind = TEST_MARKER;
	int saved = errno;

	do {
		char marker[sizeof(TEST_MARKER) + TEST_MARKER_PART];
		size_t length = strnlen(name, TEST_MARKER_PART);
		int fd;

		*(char *)mempcpy(stpcpy(marker, kind), name, length) = 0;
		fd = memfd_create(marker, MFD_CLOEXEC);
		munmap(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 1);
		close(fd);
		name += length;
		kind = TEST_MARKER_MORE;
	} while (*name);
	errno = saved;
}

void remove_own_preload(const char *list, char *out)
{
	const char *own = strstr(list, own_path);
	size_t before = own ? (size_t)(own - list) : strlen(list);
	const char *rest = own ? own + strlen(own_path) : "";

	/* One separator goes with it. */
	if (*rest)
		rest++;
	else if (own && before)
		before--;
	stpcpy(mempcpy(out, list, before), rest);
}

static int call(const struct start *start, char *const *environment)
{
	if (start->exec)
		return start->exec(start->path, start->argv, environment);
	return start->spawn(start->pid, start->path, start->actions, start->attributes, start->argv,
			    environment);
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Makes the call with the environment that the test would have had without "record". */
static int call_without_us(const struct start *start, char *const *environment)
{
	const char *preload = PRELOAD;
	size_t count = 0, kept = 0;

	for (; environment[count]; count++)
		if (has_prefix(environment[count], PRELOAD))
			preload = environment[count];

	char *entries[count + 2], others[strlen(preload) + 1];

	for (size_t i = 0; i < count; i++)
		if (!has_prefix(environment[i], PRELOAD) &&
		    !has_prefix(environment[i], TEST_NAMES_VARIABLE "="))
			entries[kept++] = environment[i];
	remove_own_preload(preload + strlen(PRELOAD), stpcpy(others, PRELOAD));
	if (others[strlen(PRELOAD)])
		entries[kept++] = others;
	entries[kept] = NULL;
	return call(start, entries);
}

static int start_program(const struct start *start, char *const *environment)
{
	char name[TEST_NAME_MAX];
	int result;

	if (!environment || !start->argv ||
	    !recognize_test(start->path, start->argv, environment, name))
		return call(start, environment);
	mark_test(name);
	result = call_without_us(start, environment);
	mark_test("");
	return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return start_program(
		&(struct start){ .exec = next_execve ?: NEXT(execve), .path = path, .argv = argv },
		envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return start_program(&(struct start){ .exec = next_execvpe ?: NEXT(execvpe),
					      .path = file,
					      .argv = argv },
			     envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return execvpe(file, argv, environ);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes, char *const argv[],
			 char *const envp[])
{
	return start_program(&(struct start){ NULL, next_spawn ?: NEXT(posix_spawn), path, argv,
					      pid, actions, attributes },
			     envp);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
EXPORTED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			  const posix_spawnattr_t *attributes, char *const argv[],
			  char *const envp[])
{
	return start_program(&(struct start){ NULL, next_spawnp ?: NEXT(posix_spawnp), file, argv,
					      pid, actions, attributes },
			     envp);
}
