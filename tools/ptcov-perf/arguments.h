/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_ARGUMENTS_H
#define PTCOV_CLI_ARGUMENTS_H

#include "cli.h"

/*
 * Parses @argv, whose first word is the command's name, into the variables of @command and into
 * @session. Returns the operands, for g_strfreev(). Returns NULL on failure, and
 * also, without an error, once it has printed help.
 */
char **arguments_parse(const struct command *command, struct ptcov_session *session, char **argv,
		       GError **error);

#endif /* PTCOV_CLI_ARGUMENTS_H */
