/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_INPUTS_H
#define PTCOV_CLI_INPUTS_H

#include "bundle/bundle.h"
#include "cli.h"

/* What a command that works on counts reads and writes. The caller sets the first group. */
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

/* Adds up counts files, bundles and recordings; ptcov.counts if there are none. */
bool inputs_load(struct inputs *inputs, char *const *operands, GError **error);

/* The same, and maps them to source. */
bool inputs_map(struct inputs *inputs, char *const *operands, GError **error);

#endif /* PTCOV_CLI_INPUTS_H */
