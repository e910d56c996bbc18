// SPDX-License-Identifier: GPL-2.0-only
/*
 * Names the tests of a program that "cargo test" runs. Rust's libtest starts a thread for each
 * test, in the order in which it lists them, but cuts the thread's name to 15 bytes. So this takes
 * the whole names from that list, and checks each against the cut one before it is used.
 */
#include "test-names/test_names.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CARGO_HASH_DIGITS 16
#define COMM_LENGTH 15

struct thread_start {
	void *(*function)(void *);
	void *argument;
	char *test;
};

/* The lines of "--list" that are still to come. These are NULL in any other program. */
static char *listed, *ignored;
static _Atomic bool out_of_step;
static __thread char *own_test;

bool is_cargo_test_program(const char *path)
{
	const char *hash = strrchr(path, '-');

	return hash && strspn(hash + 1, "0123456789abcdef") == CARGO_HASH_DIGITS &&
	       !hash[1 + CARGO_HASH_DIGITS];
}

/* A program with a harness of its own might take "--list" as a reason to run its tests. */
static int holds_libtest(struct dl_phdr_info *object, size_t size, void *unused)
{
	static const char sign[] = "RUST_TEST_THREADS";

	(void)size, (void)unused;
	if (strstr(object->dlpi_name, "/libtest-"))
		return true;
	for (int i = 0; !*object->dlpi_name && i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags == PF_R &&
		    memmem((void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz, sign,
			   strlen(sign)))
			return true;
	}
	return false;
}

/* What this program prints when given "--list", and @option unless that is NULL. */
static char *list_tests(int argc, char **argv, char *option)
{
	char *words[argc + 3], *text = NULL;
	posix_spawn_file_actions_t actions;
	size_t capacity = 0;
	FILE *output;
	int ends[2];
	pid_t pid = 0;

	words[0] = argv[0];
	words[1] = "--list";
	words[2] = option;
	memcpy(words + (option ? 3 : 2), argv + 1, argc * sizeof(*argv));
	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	NEXT(posix_spawn)(&pid, argv[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	output = fdopen(ends[0], "r");
	if (getdelim(&text, &capacity, 0, output) < 0) {
		free(text);
		text = NULL;
	}
	fclose(output);
	if (pid)
		waitpid(pid, NULL, 0);
	return text;
}

static void leave_environment(void)
{
	const char *preload = getenv("LD_PRELOAD") ?: "";
	char others[strlen(preload) + 1];

	remove_own_preload(preload, others);
	unsetenv(TEST_NAMES_VARIABLE);
	if (*others)
		setenv("LD_PRELOAD", others, true);
	else
		unsetenv("LD_PRELOAD");
}

static __attribute__((constructor)) void read_lists(int argc, char **argv)
{
	bool runs_ignored = false;

	if (!argc || !is_cargo_test_program(argv[0]) || !dl_iterate_phdr(holds_libtest, NULL))
		return;
	leave_environment();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--list") || strstr(argv[i], "--shuffle"))
			return;
		runs_ignored |=
			!strcmp(argv[i], "--ignored") || !strcmp(argv[i], "--include-ignored");
	}
	listed = list_tests(argc, argv, NULL);
	ignored = runs_ignored ? NULL : list_tests(argc, argv, "--ignored");
}

/* The next test that gets a thread, or NULL. Lines read "NAME: test" or "NAME: benchmark". */
static char *next_test(void)
{
	while (listed) {
		char *line = strsep(&listed, "\n"), *colon = strrchr(line, ':');
		size_t length = strlen(line);

		if (!colon)
			continue;
		if (ignored && !strncmp(ignored, line, length) && ignored[length] == '\n') {
			ignored += length + 1;
			continue;
		}
		*colon = 0;
		return line;
	}
	return NULL;
}

static void *run_thread(void *data)
{
	struct thread_start start = *(struct thread_start *)data;

	free(data);
	own_test = start.test;
	return start.function(start.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
			    void *arg)
{
	struct thread_start *start = gettid() == getpid() && listed ? malloc(sizeof(*start)) : NULL;

	if (!start)
		return NEXT(pthread_create)(thread, attr, routine, arg);
	*start = (struct thread_start){ routine, arg, next_test() };
	return NEXT(pthread_create)(thread, attr, run_thread, start);
}

static void at_thread_name(const char *name)
{
	if (!own_test)
		return;
	if (strncmp(name, own_test, COMM_LENGTH) != 0)
		out_of_step = true;
	if (!out_of_step)
		mark_test(own_test);
	own_test = NULL;
}

EXPORTED int pthread_setname_np(pthread_t thread, const char *name)
{
	at_thread_name(name);
	return NEXT(pthread_setname_np)(thread, name);
}

/* Rust 1.63 and earlier name a thread this way. */
EXPORTED int prctl(int option, ...)
{
	unsigned long arguments[4];
	va_list list;

	va_start(list, option);
	for (size_t i = 0; i < 4; i++)
		arguments[i] = va_arg(list, unsigned long);
	va_end(list);
	if (option == PR_SET_NAME)
		at_thread_name((const char *)arguments[0]);
	return syscall(SYS_prctl, option, arguments[0], arguments[1], arguments[2], arguments[3]);
}
