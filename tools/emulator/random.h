/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_RANDOM_H
#define PTCOV_EMULATOR_RANDOM_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A number from @low to @high, both included. */
static inline uint64_t random_between(GRand *random, uint64_t low, uint64_t high)
{
	return low + (uint64_t)(g_rand_double(random) * (double)(high - low + 1));
}

/* From half of @mean to one and a half times it, and never 0. */
static inline uint64_t random_about(GRand *random, uint64_t mean)
{
	return random_between(random, (mean + 1) / 2, mean + mean / 2);
}

static inline bool random_percent(GRand *random, unsigned int percent)
{
	return random_between(random, 0, 99) < percent;
}

#endif /* PTCOV_EMULATOR_RANDOM_H */
