/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_DEFINITIONS_H
#define PTCOV_SOURCE_DEFINITIONS_H

#include "dwarf/subprogram.h"
#include "syntax/syntax.h"

/* The function of @syntax that an instance of @subprogram was compiled from, or NO_FUNCTION. */
uint32_t find_definition(const struct syntax_file *syntax, const struct subprogram *subprogram,
			 uint32_t instance);

#endif /* PTCOV_SOURCE_DEFINITIONS_H */
