/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_PREFIX_H
#define PTCOV_API_PREFIX_H

#include "base/error.h"

#include <ptcov.h>

/* The names of the files that the main job writes, which share a prefix. */

#define PREFIX_FILES 3

extern const struct prefix_suffix {
	const char *suffix;
	enum ptcov_output kind;
} prefix_suffixes[PREFIX_FILES];

/* The name of the output with @suffix, for a prefix as ptcov_write() takes it. */
char *output_path(const char *prefix, const char *suffix);

/*
 * Fails if one of @outputs, a set of enum ptcov_output, is the file @input. With no @input, it runs
 * output_check() on each.
 */
bool prefix_check(const char *prefix, unsigned int outputs, const char *input, GError **error);

#endif /* PTCOV_API_PREFIX_H */
