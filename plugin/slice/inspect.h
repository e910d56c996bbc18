/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_INSPECT_H
#define PTCOV_SLICE_INSPECT_H

#include "perfdata/reader.h"
#include "slice/feed.h"

/* A feed for describing a recording: it opens and reads one that is of no use for coverage, too. */
struct feed *feed_inspect(const char *path, const struct warning_sink *warnings, GError **error);

const struct reader *feed_reader(const struct feed *feed);

#endif /* PTCOV_SLICE_INSPECT_H */
