/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_COMPRESSED_H
#define PTCOV_PERFDATA_COMPRESSED_H

#include "base/cursor.h"

/* The records inside the COMPRESSED records of `perf record -z`, which form one zstd stream. */
struct inflater;

struct inflater *inflater_new(void);
void inflater_free(struct inflater *inflater);

/*
 * Whether @compressed is the beginning of a stream, and not the rest of one from an earlier file.
 */
bool inflater_can_start(struct cursor compressed);

/* Borrows the next part of the stream, until inflater_next() returns 0. */
void inflater_add(struct inflater *inflater, struct cursor compressed);

/* Returns 1 and a whole record, valid until the next call, 0 if it needs more, or -1 on damage. */
int inflater_next(struct inflater *inflater, struct cursor *record);

#endif /* PTCOV_PERFDATA_COMPRESSED_H */
