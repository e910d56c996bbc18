/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_NAMES_H
#define PTCOV_BASE_NAMES_H

#include <stdbool.h>

/* A C++ or Rust linkage name demangled, or any other as it is; printable. Use g_free(). */
char *name_for_people(const char *linkage_name);

/*
 * Whether @wanted is @linkage_name or what it stands for, with or without its scopes, template
 * arguments and parameters.
 */
bool name_matches(const char *linkage_name, const char *wanted);

/*
 * A new string: the identifier that a function's definition gives it. That of a destructor is its
 * class's, and every operator is called "operator".
 */
char *name_unqualified(const char *linkage_name);

#endif /* PTCOV_BASE_NAMES_H */
