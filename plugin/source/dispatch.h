/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_DISPATCH_H
#define PTCOV_SOURCE_DISPATCH_H

/*
 * A dispatch compares one value with several constants: a switch, or a row of conditions such as
 * "c == '+' || c == '-'". Compilers make jump tables, search trees, range tests and bit tests of
 * it, in which no jump stands for one condition. So each constant and its neighbours are followed
 * through both the source and the machine code, which shows what each of the jumps counts.
 */

#include "source/jump_sense.h"

/*
 * If @root begins a dispatch at its condition, adds the evidence, and notes in @pairs which jumps
 * and conditions that has taken care of.
 */
void gather_dispatch(struct gatherer *gatherer, const struct paired_jump *root,
		     struct jump_pairs *pairs);

#endif /* PTCOV_SOURCE_DISPATCH_H */
