// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_CANNOT_EXECUTE 126
#define STATUS_SIGNAL_BASE 128

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction earlier_actions[G_N_ELEMENTS(stop_signals)];
static pid_t child;

static void forward(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	int saved = errno;

	/* The terminal has signalled the whole process group already. */
	if (info->si_code != SI_KERNEL)
		kill(child, number);
	errno = saved;
}

pid_t child_start(const char *path, char **argv, void (*prepare)(void), GError **error)
{
	const struct sigaction action = { .sa_sigaction = forward,
					  .sa_flags = SA_SIGINFO | SA_RESTART };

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
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		sigaction(stop_signals[i], &action, &earlier_actions[i]);
	return child;
}

int child_finish(int wait_status)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stop_signals); i++)
		sigaction(stop_signals[i], &earlier_actions[i], NULL);
	return WIFSIGNALED(wait_status) ? STATUS_SIGNAL_BASE + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}
