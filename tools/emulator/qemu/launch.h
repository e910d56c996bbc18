/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_LAUNCH_H
#define PTCOV_EMULATOR_QEMU_LAUNCH_H

#include <glib.h>

/* Paths. The plugin gets them as its arguments, in this order, followed by the program's name. */
struct launcher {
	const char *plugin;
	const char *channel;
	const char *qemu_folder;
};

/*
 * The command line that runs @path with @argv and @environment under qemu, following a #! line.
 * Returns NULL if there is no x86 program to run.
 */
char **launch_command(const struct launcher *launcher, const char *path, const char *const *argv,
		      char **environment);

/* The environment to execute that command line with. */
char **launch_environment(char **environment);

#endif /* PTCOV_EMULATOR_QEMU_LAUNCH_H */
