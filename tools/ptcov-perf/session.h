/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_SESSION_H
#define PTCOV_CLI_SESSION_H

#include "api/api.h"

/* A library session that prints its messages; with @stats, the time of each stage too. */
struct ptcov_session *cli_session_new(bool stats);

/* Sets the parsed values of @group, whose options are texts or lists that a session knows. */
int cli_session_set(struct ptcov_session *session, const GOptionEntry *group,
		    struct ptcov_error **error);

/* Shows progress on standard error if that is a terminal, until the next message. */
void cli_session_show_progress(struct ptcov_session *session);

/* Like cli_fail(), for the library's errors. */
int cli_session_fail(const struct ptcov_error *error);

#endif /* PTCOV_CLI_SESSION_H */
