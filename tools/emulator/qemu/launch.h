/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_LAUNCH_H
#define PTCOV_EMULATOR_QEMU_LAUNCH_H

/* Starting a program under qemu: for the recorder, and for the plugin when the program execs. */

#include <glib.h>

/* What stays the same for every program of a recording. */
struct launcher {
	int api_version;
	const char *plugin;
	const char *channel;
	const char *qemu_folder;
};

/* The arguments that the plugin gets, each as NAME=VALUE. */
enum plugin_argument {
	ARGUMENT_SELF,
	ARGUMENT_CHANNEL,
	ARGUMENT_QEMU,
	ARGUMENT_COMM,
	ARGUMENT_EXECUTABLE,
	ARGUMENT_API_VERSION,
	ARGUMENTS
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
