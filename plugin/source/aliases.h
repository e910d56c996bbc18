/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_ALIASES_H
#define PTCOV_SOURCE_ALIASES_H

#include "source/piece.h"

/*
 * When gcc finds two equal functions, it keeps one and makes the other's symbol an alias for it.
 * All that shows this is that the alias names a function which is defined but has no code.
 */

/* A new table from the names of symbols that share an entry to that one of the @count @pieces. */
GHashTable *aliases_find(GArray *symbols, struct piece *pieces, size_t count);

/* Marks the piece that stands for @function, which has no code, if there is one. */
void aliases_match(GHashTable *aliases, const struct declaration *function);

#endif /* PTCOV_SOURCE_ALIASES_H */
