/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_OPTIONS_H
#define PTCOV_API_OPTIONS_H

#include "api/api.h"

/*
 * The options of a session by name. This one table turns text into the typed members of struct
 * ptcov_session, for the command line and for ptcov_session_set() alike.
 */

/* A command takes the groups that apply to it. */
enum option_group {
	OPTIONS_SEARCH = 1 << 0, /* where binaries and debug files are */
	OPTIONS_SCOPE = 1 << 1,	 /* which sources are reported */
	OPTIONS_TRACE = 1 << 2,	 /* which part of a trace counts; no use on a counts file */
	OPTIONS_DECODER = 1 << 3,
	OPTIONS_PATCH = 1 << 4,
	OPTIONS_JOBS = 1 << 5,
};

struct session_option {
	const char *name;
	const char *argument, *help; /* for --help */
	enum option_group group;
	bool (*set)(struct ptcov_session *session, const struct session_option *option,
		    const char *value, GError **error);
	size_t offset; /* in the session, of the text or the list that holds the value */
	char short_name;
};

/* The last has no name. */
extern const struct session_option session_options[];

bool session_set(struct ptcov_session *session, const char *name, const char *value,
		 GError **error);

/* Fails if an option asks for a part of the trace, which the counts at @path cannot give. */
bool session_check_options_for_counts(struct ptcov_session *session, const char *path,
				      GError **error);

/* Frees the values that the options hold. */
void session_clear_options(struct ptcov_session *session);

#endif /* PTCOV_API_OPTIONS_H */
