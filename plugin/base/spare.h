/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_SPARE_H
#define PTCOV_BASE_SPARE_H

#include "base/file.h"
#include "base/load.h"

/* Fails if writing @output, which may be NULL, would overwrite @input. */
static inline bool spare_input(const char *input, const char *output, GError **error)
{
	return !output || !file_is_same(output, load_path(input)) ||
	       fail(error, ERROR_USAGE,
		    "%s: this output would overwrite an input; choose another name", output);
}

#endif /* PTCOV_BASE_SPARE_H */
