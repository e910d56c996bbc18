/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_NUMBER_H
#define PTCOV_BASE_NUMBER_H

#include <stdint.h>

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif /* PTCOV_BASE_NUMBER_H */
