/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_PROBE_H
#define PTCOV_REPORT_PROBE_H

#include "coverage/items.h"
#include "report/labels.h"

/* Lines, or a function, that a question is about. */
struct probe {
	const struct coverage_file *file;
	uint32_t first, last;
	const char *function;
};

static inline void add_probe(GArray *probes, struct probe probe)
{
	g_array_append_val(probes, probe);
}

/* The labels that ran any of @probes, as in labels.h. */
GPtrArray *labels_that_ran(const struct view *view, const GArray *probes, GError **error);

#endif /* PTCOV_REPORT_PROBE_H */
