/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_API_PREFIX_H
#define PTCOV_API_PREFIX_H

#include "base/error.h"

#include <ptcov.h>

/* The names of the files that the main job writes, which share a prefix. */

enum prefix_file {
	PREFIX_COUNTS,
	PREFIX_COVMAP,
	PREFIX_PROFDATA,
	PREFIX_FILES
};

extern const struct prefix_suffix {
	const char *suffix;
	enum ptcov_output kind;
} prefix_suffixes[PREFIX_FILES];

/* The name of the output with @suffix, for a prefix as ptcov_write() takes it. */
char *output_path(const char *prefix, const char *suffix);

/* Fails if one of @outputs, a set of enum ptcov_output, is the file @input. */
bool outputs_spare(const char *prefix, unsigned int outputs, const char *input, GError **error);

/* Fails unless the folder of @prefix is writable: worth knowing before a long decoding. */
bool output_check(const char *prefix, GError **error);

#endif /* PTCOV_API_PREFIX_H */
