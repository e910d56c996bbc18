/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_INPUTS_H
#define PTCOV_CLI_INPUTS_H

#include "report/view.h"
#include "session.h"

/*
 * Returns @path or, for a bundle, the recording or counts file in it, which lasts until exit.
 * @store, if any, then finds the bundle's binaries.
 */
const char *cli_unbundle(const char *path, struct image_store *store, GError **error);

/* What the commands that work on counts read. Start from zeros. */
struct inputs {
	const char *output;	/* refused if it is one of the inputs; may be NULL */
	const char *patch_path; /* may be NULL */

	struct ptcov_session *session;
	struct ptcov_counts *counts;
	const char *last_path; /* of the last operand, or of what that bundle holds */
	struct patch *patch;
	struct view *view;
};

void inputs_clear(struct inputs *inputs);
#define AUTO_INPUTS __attribute__((cleanup(inputs_clear))) struct inputs

/* These print any error and return an exit status. */

/* Adds up counts files, bundles and recordings; ptcov.counts if @operands is empty. */
int inputs_load(struct inputs *inputs, char *const *operands);

/* The same, and maps them to source: all of it, or what the patch adds if @only_added. */
int inputs_map(struct inputs *inputs, char *const *operands, bool only_added);

/* Writes @content to the output, or to standard output. */
int inputs_write(const struct inputs *inputs, const GString *content);

/* For outputs with no room for it: prints any loss to standard error. */
void inputs_print_loss(const struct inputs *inputs);

#endif /* PTCOV_CLI_INPUTS_H */
