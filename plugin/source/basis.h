/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_BASIS_H
#define PTCOV_SOURCE_BASIS_H

/* What a line's count rests on, for explaining it. */

#include "source/map.h"

struct line_basis {
	bool is_parsed; /* it lies in a function with a flow graph */
	bool is_seen;	/* instructions that ran, or that did not, stand for it */
	bool is_folded; /* its code also stands for another function, and ran */
	bool is_unwatched;
	bool function_ran;
	GArray *neighbours; /* uint32_t, ascending: the nearest lines that are seen, if it is not */
};

void line_basis_init(struct line_basis *basis, const struct source_map *map,
		     const struct position *line, const char *label);
void line_basis_clear(struct line_basis *basis);

#endif /* PTCOV_SOURCE_BASIS_H */
