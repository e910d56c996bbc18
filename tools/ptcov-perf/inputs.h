/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_INPUTS_H
#define PTCOV_CLI_INPUTS_H

#include "bundle/bundle.h"
#include "cli.h"

/* What the commands that work on counts read, and where they write. The caller sets the first
 * group. */
struct inputs {
	struct ptcov_session *session;
	const char *output;	 /* a file, or NULL for standard output */
	const char *prefix;	 /* for session_write(), */
	unsigned int outputs;	 /* and the enum ptcov_output to write there */
	char **labels;		 /* the only ones to keep, or NULL for all */
	bool expects_recordings; /* what to suggest for an operand that is missing */

	struct ptcov_counts *counts;
	struct bundle_reader *bundles;
	const char *last_path; /* of the last operand, or of what that bundle holds */
	struct view *view;
};

void inputs_clear(struct inputs *inputs);
#define AUTO_INPUTS __attribute__((cleanup(inputs_clear))) struct inputs

/* Fails, before any long work, if an output is an operand or cannot be written. */
bool inputs_check_outputs(const struct inputs *inputs, char *const *operands, GError **error);

/* The rest print any error and return an exit status. */

/* Adds up counts files, bundles and recordings; ptcov.counts if there are none. */
int inputs_load(struct inputs *inputs, char *const *operands);

/* The same, and maps them to source. */
int inputs_map(struct inputs *inputs, char *const *operands);

int inputs_write(const struct inputs *inputs, const GString *content);
int inputs_write_html(const struct inputs *inputs, const struct ptcov_coverage *coverage,
		      const char *folder);

#endif /* PTCOV_CLI_INPUTS_H */
