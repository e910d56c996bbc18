/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_PATH_H
#define PTCOV_BASE_PATH_H

#include <stdbool.h>

/* Paths as text: nothing here looks at the disk. */

/* Returns a new string without "." and "..". A relative path stays relative. */
char *path_normalize(const char *path);

/* Whether the glob @pattern matches some whole components of @path. */
bool path_matches(const char *path, const char *pattern);

/* Cuts off the last component of @path. Returns false if that would leave no name in it. */
bool path_go_up(char *path);

/* Returns @path, normalised. If it is relative, it starts from @directory, which may be NULL. */
char *path_resolve(const char *directory, const char *path);

#endif /* PTCOV_BASE_PATH_H */
