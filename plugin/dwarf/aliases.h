/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_ALIASES_H
#define PTCOV_DWARF_ALIASES_H

/*
 * When gcc finds two equal functions, it keeps one and makes the other's symbol an alias for it.
 * All that shows this is that the alias names a function which is defined but has no code.
 */

#include "dwarf/subprogram.h"

/* A new table of the names of the symbols that share an entry with a subprogram from @first on. */
GHashTable *aliases_find(GArray *symbols, GArray *subprograms, size_t first_subprogram);

/* If @function, which has no code, is such an alias, adds a folded subprogram for it. */
void aliases_add(GHashTable *aliases, GArray *subprograms, const struct declaration *function);

#endif /* PTCOV_DWARF_ALIASES_H */
