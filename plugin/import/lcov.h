/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMPORT_LCOV_H
#define PTCOV_IMPORT_LCOV_H

#include "import/options.h"

/* Adds an lcov tracefile. */
bool import_tracefile(const struct import *import, const char *path, GBytes *bytes, GError **error);

#endif /* PTCOV_IMPORT_LCOV_H */
