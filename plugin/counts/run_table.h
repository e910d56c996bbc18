/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_RUN_TABLE_H
#define PTCOV_COUNTS_RUN_TABLE_H

#include "counts/packed.h"

/*
 * The tests of a suite run much the same code, often just as many times. A run table holds each
 * distinct run of one image once, with its sum over all labels. A label then only needs a short
 * list of which runs it has and where its counts differ from those that the table saw first.
 */
struct run_table;

struct run_table *run_table_new(void);
void run_table_free(struct run_table *table);

/*
 * Adds the untrusted @packed to the sums, and returns its list. Returns NULL, and leaves the sums
 * useless, if packed_is_valid() would fail.
 */
GBytes *run_table_add(struct run_table *table, GBytes *packed);

/* These turn a list back into what was added. */
GBytes *run_table_packed(const struct run_table *table, GBytes *list);
void run_table_unpack(const struct run_table *table, GBytes *list, struct unpacked *unpacked);

/* The sum of all that was added, packed. */
GBytes *run_table_sum(const struct run_table *table);

#endif /* PTCOV_COUNTS_RUN_TABLE_H */
