/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMPORT_IMPORT_H
#define PTCOV_IMPORT_IMPORT_H

#include "import/options.h"

/*
 * Other tools' coverage goes in: lcov tracefiles, or a binary that LLVM instrumented and its
 * profiles. It comes out as the imported part of the caller's counts, by source position, so that
 * it merges with traced runs.
 */

/* @paths are tracefiles up to a binary, and its profiles after it. */
bool import_files(const struct import *import, char **paths, GError **error);

#endif /* PTCOV_IMPORT_IMPORT_H */
