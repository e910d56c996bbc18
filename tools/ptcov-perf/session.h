/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_SESSION_H
#define PTCOV_CLI_SESSION_H

#include "api/api.h"

/* The options that go to a library session under their own names. A command picks its groups. */
extern const GOptionEntry search_entries[]; /* where binaries are */
extern const GOptionEntry scope_entries[];  /* which code is reported */
extern const GOptionEntry patch_entries[];
extern const GOptionEntry jobs_entries[];
extern const GOptionEntry decoder_entries[];
extern const GOptionEntry trace_entries[]; /* which part of a trace counts, and how */

extern struct session_flags {
	char *symfs, **binaries, **directories;
	char **include, **exclude, **path_maps, **objects;
	char *patch, *jobs, *decoder;
	char *shard, *label, *split, *pid, *tid, *comm, *cpu, *time;
	gboolean stats;
} session_flags;

/* A session with the parsed options, which prints its messages and, on a terminal, its progress. */
struct ptcov_session *cli_session_new(struct ptcov_error **error);

/* Like cli_fail(), for the library's errors. */
int cli_session_fail(const struct ptcov_error *error);

#endif /* PTCOV_CLI_SESSION_H */
