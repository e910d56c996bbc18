// SPDX-License-Identifier: GPL-2.0-only
#include "cli.h"

#include <string.h>

extern const struct command *const __start_ptcov_commands[] __attribute__((weak));
extern const struct command *const __stop_ptcov_commands[] __attribute__((weak));

static const struct command *find_command(const char *name)
{
	for (const struct command *const *c = __start_ptcov_commands; c < __stop_ptcov_commands;
	     c++)
		if (!strcmp((*c)->name, name))
			return *c;
	return NULL;
}

int main(int argc, char **argv)
{
	const struct command *command = argc > 1 && *argv[1] ? find_command(argv[1]) : NULL;

	if (command)
		return command->run(command, argc - 1, argv + 1);
	command = find_command("");
	return command ? command->run(command, argc, argv) : STATUS_USAGE;
}
