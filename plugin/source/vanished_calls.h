/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_VANISHED_CALLS_H
#define PTCOV_SOURCE_VANISHED_CALLS_H

/*
 * An optimiser that knows a call's arguments may work out its result and leave no instruction. The
 * callee then ran, as far as the source is concerned, along some path that has no side effect.
 */

#include "source/texts.h"

/*
 * Where more calls of one of @functions ran than it was entered, makes the counts on those
 * paths lower bounds. So it does for a small function whose calls cannot be counted. @edges is as
 * in struct inferred_counts.
 */
void allow_vanished_calls(const GPtrArray *functions, GHashTable *edges);

#endif /* PTCOV_SOURCE_VANISHED_CALLS_H */
