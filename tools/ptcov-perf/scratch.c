// SPDX-License-Identifier: GPL-2.0-only
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char *top_folder;
static pid_t sweeper;
static int lifeline;

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	remove(path);
	return 0;
}

/* A child that outlives us: the pipe @watched ends when we do, however that comes about. */
static G_NORETURN void sweep(const char *folder, int watched)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(watched, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	_exit(0);
}

static void wait_for_sweeper(void)
{
	close(lifeline);
	waitpid(sweeper, NULL, 0);
}

static bool make_top_folder(void)
{
	g_autofree char *relative = g_build_filename(g_get_tmp_dir(), "ptcov-perf-XXXXXX", NULL);
	g_autofree char *folder = g_canonicalize_filename(relative, NULL);
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) || !g_mkdtemp(folder))
		return false;
	sweeper = fork();
	if (!sweeper)
		sweep(folder, ends[0]);
	if (sweeper < 0) {
		rmdir(folder);
		return false;
	}
	close(ends[0]);
	lifeline = ends[1];
	top_folder = g_steal_pointer(&folder);
	atexit(wait_for_sweeper);
	return true;
}

char *cli_scratch_folder(GError **error)
{
	g_autofree char *folder = NULL;

	if (top_folder || make_top_folder())
		folder = g_build_filename(top_folder, "XXXXXX", NULL);
	if (folder && g_mkdtemp(folder))
		return g_steal_pointer(&folder);
	fail(error, ERROR_IO, "%s: cannot make a folder: %s; choose another place with TMPDIR",
	     g_get_tmp_dir(), g_strerror(errno));
	return NULL;
}
