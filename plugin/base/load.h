/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_LOAD_H
#define PTCOV_BASE_LOAD_H

#include "base/error.h"

/* @path or, for "-", the path of standard input. */
const char *load_path(const char *path);

/* Maps a regular file, or reads a pipe of up to 1 GiB. "-" is standard input. */
GBytes *load_file(const char *path, GError **error);

#endif /* PTCOV_BASE_LOAD_H */
