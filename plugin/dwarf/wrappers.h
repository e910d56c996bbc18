/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_WRAPPERS_H
#define PTCOV_DWARF_WRAPPERS_H

/*
 * Of two equal functions that need addresses of their own, gcc makes one a wrapper: it jumps to its
 * twin, or is a copy of that. Its callers go straight to the twin, or inline it. The wrapper's DIE
 * has no code, and all of its rows are at its name.
 */

#include "dwarf/subprogram.h"
#include "image/image.h"

/* Marks the wrappers among the @count @subprograms of one unit, and their twins, as folded. */
void wrappers_find_twins(struct subprogram *subprograms, size_t count, const struct image *image);

#endif /* PTCOV_DWARF_WRAPPERS_H */
