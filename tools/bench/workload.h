/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BENCH_WORKLOAD_H
#define PTCOV_BENCH_WORKLOAD_H

#include "base/error.h"
#include "base/util.h"

#include <intel-pt.h>

struct workload_map {
	char *path;
	uint64_t start, size, file_offset;
};

/* A recording of one process, as libipt needs it. */
struct workload {
	struct slicer *slicer;
	GArray *maps; /* struct workload_map */
	struct pt_config config;
	struct pt_image_section_cache *sections;
	struct pt_image *image;
};

struct workload *workload_open(const char *path, GError **error);
void workload_close(struct workload *workload);
DEFINE_AUTO(workload, workload_close)

struct libipt_totals {
	uint64_t instructions, errors;
};

/* The baseline: a plain loop over libipt's block decoder, which only adds up instructions. */
void workload_run_libipt(const struct workload *workload, const uint8_t *trace, size_t size,
			 struct libipt_totals *totals);

#endif /* PTCOV_BENCH_WORKLOAD_H */
