/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMPORT_OPTIONS_H
#define PTCOV_IMPORT_OPTIONS_H

#include "counts/counts.h"

/* Where imported coverage goes. */
struct import {
	struct ptcov_counts *counts;
	const char *label;     /* NULL for none or, from a tracefile, for its test names */
	const char *directory; /* what relative source paths start from; NULL keeps them relative */
	const struct warning_sink *warnings;
};

#endif /* PTCOV_IMPORT_OPTIONS_H */
