/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SLICE_INSPECT_H
#define PTCOV_SLICE_INSPECT_H

#include "perfdata/reader.h"
#include "slice/slicer.h"

/* A slicer for describing a recording. It also reads one that is of no use for coverage. */
struct slicer *slicer_inspect(const char *path, const struct warning_sink *warnings,
			      GError **error);

const struct reader *slicer_reader(const struct slicer *slicer);

#endif /* PTCOV_SLICE_INSPECT_H */
