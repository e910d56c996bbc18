/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_TIME_ORDER_H
#define PTCOV_SLICE_TIME_ORDER_H

#include "perfdata/sideband.h"

#include <stddef.h>

/*
 * Sorts @events by time, without reordering equals. The records of each buffer are in order
 * already, so this only merges, which takes a fraction of the time of a general sort.
 */
void sort_by_time(struct sideband *events, size_t count);

#endif /* PTCOV_SLICE_TIME_ORDER_H */
