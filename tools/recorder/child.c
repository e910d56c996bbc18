// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_CANNOT_EXECUTE 126

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction earlier_actions[G_N_ELEMENTS(stop_signals)];
static volatile sig_atomic_t child, asked_to_stop;
static int child_status;

static void forward(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	int saved = errno;

	/* A signal from the terminal has gone to the whole process group already. */
	if (!child)
		asked_to_stop = true;
	else if (info->si_code != SI_KERNEL)
		kill(child, number);
	errno = saved;
}

static void catch_stop_signals(int flags, struct sigaction *earlier)
{
	const struct sigaction action = { .sa_sigaction = forward, .sa_flags = SA_SIGINFO | flags };

	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		sigaction(stop_signals[i], &action, earlier ? &earlier[i] : NULL);
}

pid_t child_start(const char *path, char **argv, void (*prepare)(void), GError **error)
{
	child = fork();
	if (child < 0) {
		fail(error, ERROR_IO, "%s: cannot start: %s; check ulimit -u", path,
		     g_strerror(errno));
		return -1;
	}
	if (!child) {
		if (prepare)
			prepare();
		execv(path, argv);
		perror(path);
		_exit(STATUS_CANNOT_EXECUTE);
	}
	catch_stop_signals(SA_RESTART, earlier_actions);
	return child;
}

static void relay(int number)
{
	int saved = errno;

	if (child > 0)
		kill(child, number);
	errno = saved;
}

void child_relay(int number)
{
	sigaction(number, &(struct sigaction){ .sa_handler = relay, .sa_flags = SA_RESTART }, NULL);
}

void child_reaped(pid_t pid, int wait_status)
{
	if (pid != child)
		return;
	child = 0;
	child_status = wait_status;
	catch_stop_signals(0, NULL);
}

bool child_descendants_unwanted(void)
{
	return asked_to_stop;
}

int child_finish(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		sigaction(stop_signals[i], &earlier_actions[i], NULL);
	return WIFSIGNALED(child_status) ? STATUS_SIGNAL_BASE + WTERMSIG(child_status)
					 : WEXITSTATUS(child_status);
}

bool child_was_killed(void)
{
	return WIFSIGNALED(child_status);
}

char *child_output(const char *const *argv)
{
	g_autofree char *printed = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed,
			  NULL, &status, NULL) ||
	    status)
		return NULL;
	return g_steal_pointer(&printed);
}

char *child_version(const char *program)
{
	g_autofree char *printed = child_output((const char *[]){ program, "--version", NULL });
	const char *version = printed ? strstr(printed, "version ") : NULL;

	if (!version)
		return NULL;
	version += strlen("version ");
	return g_strndup(version, strcspn(version, " \r\n"));
}
